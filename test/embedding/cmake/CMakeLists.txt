cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(yawbox 0.2 REQUIRED COMPONENTS io)
add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE yawbox::yawbox yawbox::io)

if(TARGET yawbox::cuda)
  target_link_libraries(consumer PRIVATE yawbox::cuda)
  target_compile_definitions(consumer PRIVATE WITH_CUDA)
endif()
