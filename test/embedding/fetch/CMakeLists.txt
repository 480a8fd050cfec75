cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

# Built within its clone, as tools/test builds it, so that ccache sees the same paths. The folders
# go in with the tag, so that the manual can show the lines below as they are.
set(TAG ${COMMIT} SOURCE_DIR ${CLONE} BINARY_DIR ${CLONE})

include(FetchContent)
FetchContent_Declare(yawbox GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${TAG} SOURCE_SUBDIR packaging/cmake)
FetchContent_MakeAvailable(yawbox)

add_executable(consumer ../consumer.cpp)
target_link_libraries(consumer PRIVATE yawbox::yawbox yawbox::io)
target_compile_definitions(consumer PRIVATE WITH_IO)
