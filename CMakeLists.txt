cmake_minimum_required(VERSION 3.22)
project(ncrf VERSION 0.1.1 DESCRIPTION "A part-of-speech tagging server" LANGUAGES C)

option(NCRF_TESTS "Build the unit tests" OFF)
option(NCRF_WERROR "Treat warnings as errors" OFF)
option(NCRF_CUDA "Build the CUDA back end if nvcc is found" ON)
set(NCRF_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include(CheckPIESupported)
check_pie_supported()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(c_options -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wvla -Wundef
    -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
    # Without contraction a float sum has the same bits at every vector width.
    -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
if(NCRF_WERROR)
  list(APPEND c_options -Werror)
endif()
if(NCRF_SANITIZE)
  list(APPEND c_options -fsanitize=${NCRF_SANITIZE} -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NCRF_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  # FORTIFY needs the optimizer, and would hide calls from the sanitizers.
  list(APPEND c_options -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong
       -fstack-clash-protection)
endif()
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")
add_compile_definitions(_GNU_SOURCE NCRF_VERSION="${PROJECT_VERSION}")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# The sanitizers cannot follow the driver, so their builds reach the kernels through tests/cuda.
if(NCRF_CUDA AND NOT NCRF_SANITIZE)
  # Machine code for Turing, Ampere and Ada, and Hopper; later cards compile the PTX.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    set(NCRF_HAS_CUDA ON)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
      message(WARNING "Building without the CUDA back end, which needs CUDA 12 or later")
      set(NCRF_HAS_CUDA OFF)
    endif()
  endif()
endif()

add_subdirectory(core)
add_subdirectory(server)
include(deploy/install.cmake)
if(NCRF_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/cuda)
  add_subdirectory(tests/faults)
  add_subdirectory(tests/fuzz)
endif()
