// Reads PTX as nvcc writes it, for kernels with every call inlined.

#include <cctype>
#include <map>

#include "kernel.hpp"
#include "opcode.hpp"

namespace yawbox::ptx {
namespace {

/// Words and single marks, without spaces and comments.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { skip_space(); }

  std::string_view rest() const { return rest_; }

  std::string peek() const {
    const auto is_word = [](char c) {
      return std::isalnum(c) != 0 || std::string_view("_$%.-").find(c) != std::string_view::npos;
    };
    if (rest_.empty()) throw Fault("the PTX ends within a kernel");
    const auto length = std::find_if_not(rest_.begin(), rest_.end(), is_word) - rest_.begin();
    return std::string(rest_.substr(0, std::max<std::size_t>(length, 1)));
  }

  std::string take() {
    std::string token = peek();
    rest_.remove_prefix(token.size());
    skip_space();
    return token;
  }

  bool take_if(const char* token) { return peek() == token && !take().empty(); }

 private:
  void skip_space() {
    while (!rest_.empty() && (std::isspace(rest_[0]) != 0 || rest_.substr(0, 2) == "//"))
      rest_.remove_prefix(rest_[0] == '/' ? std::min(rest_.find('\n'), rest_.size()) : 1);
  }

  std::string_view rest_;
};

class Parser {
 public:
  Parser(std::string_view module, std::string_view from_parameters)
      : module_(module), tokens_(from_parameters) {}

  Kernel parse() {
    while (!tokens_.take_if("{")) {
      if (tokens_.take() == ".param") declare_variable(tokens_, Space::param);
    }
    parse_scope();
    for (const auto& [index, label] : branches_) kernel_.code[index].target = labels_.at(label);
    return std::move(kernel_);
  }

 private:
  /// Names that are declared in braces hide the outer ones.
  void parse_scope() {
    while (!tokens_.take_if("}")) {
      if (tokens_.take_if("{")) {
        const auto outer = names_;
        parse_scope();
        for (const auto& [name, operand] : outer) names_[name] = operand;
      } else if (tokens_.take_if(".reg")) {
        declare_registers();
      } else if (tokens_.take_if(".shared")) {
        declare_variable(tokens_, Space::shared);
      } else if (tokens_.take_if(".local")) {
        declare_variable(tokens_, Space::local);
      } else if (tokens_.take_if(".pragma")) {
        while (tokens_.take() != ";") continue;
      } else if (tokens_.peek()[0] == '$' || tokens_.peek().rfind("LBB", 0) == 0) {  // nvcc 11.2's
        labels_[tokens_.take()] = static_cast<int>(kernel_.code.size());
        tokens_.take_if(":");
      } else {
        kernel_.code.push_back(parse_instruction());
      }
    }
  }

  /// `.b32 %r<9>;` declares %r0 to %r8.
  void declare_registers() {
    tokens_.take();
    do {
      const std::string name = tokens_.take();
      if (tokens_.take_if("<")) {
        for (int i = 0, count = std::stoi(tokens_.take()); i < count; ++i)
          names_[name + std::to_string(i)] = kernel_.register_count++;
        tokens_.take_if(">");
      } else {
        names_[name] = kernel_.register_count++;
      }
    } while (tokens_.take() == ",");
  }

  /// `.align 4 .b8 name[64];`
  void declare_variable(Tokens& tokens, Space space) {
    std::size_t size = 0;
    while (tokens.peek()[0] == '.') {
      const std::string attribute = tokens.take();
      if (attribute == ".align") tokens.take();
      if (size == 0) size = std::atoi(attribute.c_str() + 2) / 8;
    }
    const std::string name = tokens.take();
    if (tokens.take_if("[")) size *= std::stoul(tokens.take());
    tokens.take_if("]");
    tokens.take_if(";");
    names_[name] = constant(variable_address(kernel_.variables.size()));
    kernel_.variables.push_back({space, size});
  }

  /// A shared variable that several kernels use stands outside them all.
  void declare_from_module(const std::string& name) {
    const std::size_t found = module_.find(' ' + name);
    if (found == std::string_view::npos) return;
    Tokens line(module_.substr(module_.rfind('\n', found)));
    line.take_if(".weak");
    if (line.take() == ".shared") declare_variable(line, Space::shared);
  }

  Operand constant(Bits value) {
    const auto [entry, is_new] = constants_.emplace(value, ~static_cast<int>(constants_.size()));
    if (is_new) kernel_.constants.emplace_back().fill(value);
    return entry->second;
  }

  Operand parse_operand() {
    const std::string token = tokens_.take();
    if (token.size() > 2 && token[0] == '0' && (token[1] == 'f' || token[1] == 'd'))
      return constant(std::stoull(token.substr(2), nullptr, 16));
    if (token[0] == '-' || std::isdigit(token[0]) != 0)
      return constant(std::stoull(token, nullptr, 0));
    if (names_.count(token) == 0) declare_from_module(token);
    if (names_.count(token) == 0) throw Fault("unknown operand " + token);
    return names_[token];
  }

  Instruction parse_instruction() {
    Instruction instruction;
    instruction.text = tokens_.rest().substr(0, tokens_.rest().find(';'));
    if (tokens_.take_if("@")) {
      instruction.guard_is_negated = tokens_.take_if("!");
      instruction.guard = parse_operand();
    }
    std::string name = tokens_.take();
    if (const std::size_t brace = instruction.text.find('{');
        name.rfind("mov.", 0) == 0 && brace != std::string::npos)
      name.insert(4, brace < instruction.text.find(',') ? "unpack." : "pack.");
    // A reduction is an atomic whose result is discarded.
    if (name.rfind("red.", 0) == 0) {
      name.replace(0, 3, "atom");
      ++instruction.operand_count;
    }
    decode(Opcode(name), instruction);

    if (instruction.flow == Flow::branch) branches_[kernel_.code.size()] = tokens_.take();
    while (!tokens_.take_if(";")) {
      if (tokens_.take_if("[")) {
        instruction.address = parse_operand();
        if (tokens_.take_if("+")) instruction.offset = std::stoll(tokens_.take());
      } else if (std::string_view(",|{}]").find(tokens_.peek()) != std::string_view::npos) {
        tokens_.take();
      } else {
        instruction.operands.at(instruction.operand_count++) = parse_operand();
        // A shuffle's second result is optional.
        if (instruction.operand_count == 1 && name.rfind("shfl.", 0) == 0 && tokens_.peek() != "|")
          ++instruction.operand_count;
      }
    }
    return instruction;
  }

  static void decode(const Opcode& opcode, Instruction& instruction) {
    static const std::map<std::string, Flow> flows{{"bra", Flow::branch},
                                                   {"bra.uni", Flow::branch},
                                                   {"bar.sync", Flow::barrier},
                                                   {"bar.red.or.pred", Flow::barrier},
                                                   {"ret", Flow::exit}};
    if (flows.count(opcode.text) != 0) {
      instruction.flow = flows.at(opcode.text);
      return;
    }
    for (const auto family :
         {collective_operation, memory_operation, float_operation, integer_operation}) {
      instruction.operation = family(opcode);
      if (!instruction.operation) continue;
      if (family == collective_operation) instruction.flow = Flow::collective;
      return;
    }
    throw Fault("unknown instruction " + opcode.text);
  }

  std::string_view module_;
  Tokens tokens_;
  Kernel kernel_;
  std::map<std::string, Operand> names_{{"_", discard},          {"%tid.x", thread_index},
                                        {"%ntid.x", block_size}, {"%ctaid.x", block_index},
                                        {"%ctaid.y", block_row}, {"%nctaid.x", grid_size}};
  std::map<Bits, Operand> constants_;
  std::map<std::string, int> labels_;
  std::map<std::size_t, std::string> branches_;
};

}  // namespace

Kernel parse_kernel(std::string_view module, const std::string& name) {
  const std::string heading = ".entry " + name + '(';
  const std::size_t start = module.find(heading);
  if (start == std::string_view::npos)
    throw Fault("no plain PTX; compile with -Xfatbin=-compress=false");
  Kernel kernel = Parser(module, module.substr(start + heading.size())).parse();
  kernel.name = name;
  return kernel;
}

}  // namespace yawbox::ptx
