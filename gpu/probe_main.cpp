// The C++ compiler's half of probe.cu. They link only if both mean the same by std::string.

#include <string>

void probe(float* angles, const std::string& name);

int main() { probe(nullptr, {}); }
