namespace yawbox::bench {

void scans() {}

}  // namespace yawbox::bench
