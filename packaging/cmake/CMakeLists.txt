# For FetchContent and add_subdirectory. Meson builds the libraries, with this project's compiler and
# build type, and its package file defines yawbox::yawbox and yawbox::io.
cmake_minimum_required(VERSION 3.18)
project(yawbox CXX)

set(YAWBOX_MESON_OPTIONS "" CACHE STRING "Further options for Meson, such as -Dcuda=enabled")
find_program(YAWBOX_MESON meson)
if(NOT YAWBOX_MESON)
  message(FATAL_ERROR "yawbox needs Meson and ninja: apt install meson, or pip install meson ninja")
endif()
get_filename_component(source "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)

# Without a build type CMake would not optimise, which nobody wants of the kernels.
string(TOUPPER "${CMAKE_BUILD_TYPE}" cmake_type)
set(build_type release)
if(cmake_type STREQUAL "DEBUG")
  set(build_type debug)
elseif(cmake_type STREQUAL "RELWITHDEBINFO")
  set(build_type debugoptimized)
elseif(cmake_type STREQUAL "MINSIZEREL")
  set(build_type minsize)
endif()
set(library_type static)
if(BUILD_SHARED_LIBS)
  set(library_type shared)
endif()

# Only the flags that linking depends on: others, such as -ffast-math, would change the results.
separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${cmake_type}}")
list(FILTER flags INCLUDE REGEX "^(-stdlib=|-D_GLIBCXX|-D_LIBCPP|-fsanitize|--(sysroot|target|gcc-toolchain)=)")
if(CMAKE_SYSROOT)
  list(APPEND flags "--sysroot=${CMAKE_SYSROOT}")
endif()
if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILE_OPTIONS_TARGET)
  list(APPEND flags "${CMAKE_CXX_COMPILE_OPTIONS_TARGET}${CMAKE_CXX_COMPILER_TARGET}")
endif()
set(compiler ${CMAKE_CXX_COMPILER_LAUNCHER} "${CMAKE_CXX_COMPILER}" ${flags})
list(JOIN compiler "', '" compiler)

set(machine "[binaries]\ncpp = ['${compiler}']\nar = '${CMAKE_AR}'\n")
set(machine_option --native-file)
if(CMAKE_CROSSCOMPILING)
  set(machine_option --cross-file)
  string(REGEX REPLACE "^(arm64|ARM64)$" "aarch64" processor "${CMAKE_SYSTEM_PROCESSOR}")
  string(APPEND machine "[host_machine]\nsystem = 'linux'\nendian = 'little'\n"
                        "cpu_family = '${processor}'\ncpu = '${processor}'\n")
endif()

# Meson cannot change a folder's compiler, so each setting has a folder of its own.
set(options --buildtype=${build_type} --default-library=${library_type}
            -Dcuda=disabled -Dprogram=disabled -Dtests=disabled ${YAWBOX_MESON_OPTIONS})
string(SHA1 setting "${machine}${options}")
string(SUBSTRING "${setting}" 0 8 setting)
set(folder "${CMAKE_CURRENT_BINARY_DIR}/${setting}")
set(prefix "${folder}/prefix")
file(CONFIGURE OUTPUT "${folder}/machine.ini" CONTENT "${machine}" @ONLY)

if(EXISTS "${folder}/build.ninja")
  list(APPEND options --reconfigure)
endif()
# The libraries include no Eigen. Naming a folder of headers keeps Meson from looking for it.
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env --unset=CXXFLAGS --unset=CPPFLAGS --unset=LDFLAGS
          "${YAWBOX_MESON}" setup "${folder}" "${source}" ${machine_option} "${folder}/machine.ini"
          "--prefix=${prefix}" --libdir=lib "-Dheaders=${prefix}/include" ${options}
  RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "Meson could not set yawbox up:\n${log}")
endif()

# The package file finds the prefix from its own place, and is needed before anything is installed.
file(COPY "${folder}/packaging/yawbox-config.cmake" DESTINATION "${prefix}/lib/cmake/yawbox")
include("${prefix}/lib/cmake/yawbox/yawbox-config.cmake")

set(libraries "")
foreach(target IN ITEMS yawbox::yawbox yawbox::io yawbox::cuda)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES
      IMPORTED_GLOBAL TRUE INTERFACE_INCLUDE_DIRECTORIES "${source}/include")
    add_dependencies(${target} yawbox_meson)
    get_target_property(library ${target} IMPORTED_LOCATION)
    list(APPEND libraries "${library}")
  endif()
endforeach()
add_custom_target(yawbox_meson
  COMMAND "${CMAKE_COMMAND}" -E env --unset=DESTDIR "${YAWBOX_MESON}" install -C "${folder}" --only-changed --quiet
  BYPRODUCTS ${libraries} COMMENT "Building yawbox" USES_TERMINAL VERBATIM)
