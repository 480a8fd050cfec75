cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(yawbox 0.3 REQUIRED)
add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE yawbox::yawbox)

set(COMPONENTS io CACHE STRING "The libraries that must be there beside the core")
find_package(yawbox 0.3 REQUIRED COMPONENTS ${COMPONENTS})
foreach(component ${COMPONENTS})
  string(TOUPPER ${component} name)
  target_link_libraries(consumer PRIVATE yawbox::${component})
  target_compile_definitions(consumer PRIVATE WITH_${name})
endforeach()
