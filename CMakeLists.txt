cmake_minimum_required(VERSION 3.22)
project(hiwater VERSION 1.0.0 LANGUAGES CXX
        DESCRIPTION "Time, peak memory and leaks of GPU and CPU code")

option(HIWATER_TESTS "Build the tests and benchmarks" OFF)
option(HIWATER_WERROR "Treat compiler warnings as errors" OFF)
set(HIWATER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

include(GNUInstallDirs)
include(cmake/Layers.cmake)

find_package(fmt 8 REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(src)

if(HIWATER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
