namespace yawbox::bench {

void files() {}

}  // namespace yawbox::bench
