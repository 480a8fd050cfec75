project('consumer', 'cpp', default_options: ['cpp_std=c++17'])

yawbox = dependency('yawbox-io', fallback: 'yawbox')
executable('consumer', 'consumer.cpp', cpp_args: '-DWITH_IO', dependencies: yawbox)
