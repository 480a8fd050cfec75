topic_tests += files()
