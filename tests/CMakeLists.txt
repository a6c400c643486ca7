find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(OpenCL REQUIRED)

# `make test` installs NVIDIA's headers into .venv. Their licence keeps them out of the repository.
file(GLOB pip_nvidia_includes ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages/nvidia/*/include)
find_path(NVML_INCLUDE_DIR nvml.h HINTS ${pip_nvidia_includes} REQUIRED)
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${pip_nvidia_includes} REQUIRED)
find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_subdirectory(simulated)
add_subdirectory(workloads)

add_custom_target(unit_tests)

# The C++ tests of one folder of src/, as the program <layer>_tests.
function(hiwater_unit_tests layer)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*_test.cpp)
  add_executable(${layer}_tests ${sources})
  # GoogleTest's headers cost more to compile than our tests do, so pay for them once a layer.
  set_target_properties(${layer}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${layer}_tests PRIVATE -O0)
  target_include_directories(${layer}_tests PRIVATE .)
  target_link_libraries(${layer}_tests PRIVATE hiwater_${layer} GTest::gmock_main ${ARGN})
  add_dependencies(unit_tests ${layer}_tests)
  add_test(NAME ${layer} COMMAND ${layer}_tests --gtest_brief=1)
  set_tests_properties(${layer} PROPERTIES LABELS ${layer} ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

hiwater_unit_tests(base rapidcheck)
hiwater_unit_tests(record rapidcheck)
hiwater_unit_tests(phases rapidcheck)
hiwater_unit_tests(stats)
add_executable(stats_calculator stats/calculator.cpp)
target_link_libraries(stats_calculator PRIVATE hiwater_stats)
hiwater_unit_tests(probe vendor_headers)
hiwater_unit_tests(measure)
hiwater_unit_tests(bench hiwater_judge)
hiwater_unit_tests(formats rapidcheck)
hiwater_unit_tests(history)
hiwater_unit_tests(trace vendor_headers rapidcheck)
# HIP's header and CUDA's define the same vector types.
set_source_files_properties(trace/hip_abi_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
hiwater_unit_tests(judge)
hiwater_unit_tests(report)
hiwater_unit_tests(ops)
hiwater_unit_tests(args)

# Only for the linters. These are built elsewhere: as a user would, or for the fuzzer.
add_library(compatibility_sources OBJECT EXCLUDE_FROM_ALL compatibility/documented_api.cpp
                                                          portable/exceptions.cpp)
target_include_directories(compatibility_sources PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL fuzz/fuzz_reader.cpp)
target_link_libraries(fuzz_sources PRIVATE hiwater_formats)
