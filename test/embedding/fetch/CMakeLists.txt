cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

include(FetchContent)
# Built within its clone, as tools/test builds it, so that ccache sees the same paths.
FetchContent_Declare(yawbox GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT} SOURCE_SUBDIR packaging/cmake
                     SOURCE_DIR ${CLONE} BINARY_DIR ${CLONE})
FetchContent_MakeAvailable(yawbox)

add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE yawbox::yawbox yawbox::io)
target_compile_definitions(consumer PRIVATE WITH_IO)
