cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

include(FetchContent)
FetchContent_Declare(yawbox GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT} SOURCE_SUBDIR packaging/cmake)
FetchContent_MakeAvailable(yawbox)

add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE yawbox::yawbox yawbox::io)
