cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

set(COMPONENTS io CACHE STRING "The libraries that must be there beside the core")
find_package(yawbox 0.3 REQUIRED COMPONENTS ${COMPONENTS})
add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE yawbox::yawbox)

foreach(component ${COMPONENTS})
  string(TOUPPER ${component} name)
  target_link_libraries(consumer PRIVATE yawbox::${component})
  target_compile_definitions(consumer PRIVATE WITH_${name})
endforeach()
