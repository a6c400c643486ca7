cmake_minimum_required(VERSION 3.22)
project(hiwater VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Time, peak memory and leaks of GPU and CPU code")

option(HIWATER_TESTS "Build the tests and benchmarks" OFF)
option(HIWATER_WERROR "Treat compiler warnings as errors" OFF)
option(HIWATER_PYTHON "Build the Python module" OFF)
option(HIWATER_FUZZ "Build the fuzz targets, with clang, in place of the tests" OFF)
option(HIWATER_UNITY "Compile each folder as one unit. clangd needs this off" ON)
set(HIWATER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

include(GNUInstallDirs)
include(cmake/Layers.cmake)
if(SKBUILD)
  include(cmake/MissingPackages.cmake)
endif()

find_package(fmt 8 REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)

# Khronos's headers alone: the OpenCL loader is looked for at run time.
find_path(OPENCL_INCLUDE_DIR CL/cl_layer.h REQUIRED)
add_library(hiwater_opencl_headers INTERFACE)
target_include_directories(hiwater_opencl_headers SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(hiwater_opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300
                           CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS)

add_subdirectory(src)
if(HIWATER_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(HIWATER_FUZZ)
  enable_testing()
  add_subdirectory(tests/fuzz)
elseif(HIWATER_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
  add_subdirectory(examples)
endif()
