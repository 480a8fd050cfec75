namespace yawbox::bench {

void tracking() {}

}  // namespace yawbox::bench
