add_executable(memory_workload memory_workload.cpp)
target_link_libraries(memory_workload PRIVATE Threads::Threads)

add_executable(as_in_gvisor as_in_gvisor.cpp)

# Optimised, as users' programs are, but with every call keeping its frame and its own line.
add_executable(scripted_tree scripted_tree.cpp)

function(traced_workload name kind)
  cmake_parse_arguments(PARSE_ARGV 2 workload "" "" "SOURCES;USES")
  if(kind STREQUAL "MODULE")
    add_library(${name} MODULE ${workload_SOURCES})
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  else()
    add_executable(${name} ${workload_SOURCES})
  endif()
  target_compile_options(${name} PRIVATE -g -O1)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${workload_USES})
endfunction()

traced_workload(why_workload PROGRAM SOURCES why_workload.cpp)
traced_workload(why_static PROGRAM SOURCES why_workload.cpp USES -static)
traced_workload(cpu_workload PROGRAM SOURCES cpu_workload.cpp)
traced_workload(held_up_workload PROGRAM SOURCES held_up_workload.cpp USES hiwater::hiwater)
traced_workload(phase_workload PROGRAM SOURCES phase_workload.cpp
                USES hiwater::hiwater vendor_headers simulated_roctx)
traced_workload(opencl_workload PROGRAM SOURCES opencl_workload.cpp
                USES hiwater_opencl_headers OpenCL::OpenCL)
traced_workload(opencl_by_dlopen PROGRAM SOURCES opencl_by_dlopen.cpp USES hiwater_opencl_headers)
traced_workload(cuda_workload PROGRAM SOURCES cuda_workload.cpp
                USES vendor_headers simulated_cuda simulated_cublas)
set(allocations ${PROJECT_SOURCE_DIR}/tests/hardware/programs/allocations.cu)
set_source_files_properties(${allocations} PROPERTIES LANGUAGE CXX)
traced_workload(hardware_allocations PROGRAM SOURCES ${allocations}
                USES vendor_headers simulated_cudart)
traced_workload(hip_workload PROGRAM SOURCES hip_workload.cpp USES vendor_headers simulated_hip)
traced_workload(hip_plugin MODULE SOURCES hip_plugin.cpp USES vendor_headers simulated_hip)

find_package(benchmark REQUIRED)
traced_workload(harness_cases PROGRAM SOURCES harness_cases.cpp USES hiwater::main)
foreach(build "" _later)
  traced_workload(harness_baselines${build} PROGRAM SOURCES harness_baselines.cpp USES hiwater::main)
  traced_workload(google_cases${build} PROGRAM SOURCES google_cases.cpp
                  USES benchmark::benchmark_main)
endforeach()
target_compile_definitions(harness_baselines_later PRIVATE LATER)
target_compile_definitions(google_cases_later PRIVATE LATER)
traced_workload(harness_only PROGRAM SOURCES harness_only.cpp USES hiwater::main)
target_compile_options(harness_only PRIVATE -O0)
traced_workload(harness_opencl PROGRAM SOURCES harness_opencl.cpp
                USES hiwater::main hiwater_opencl_headers OpenCL::OpenCL)
traced_workload(harness_cuda_hip PROGRAM SOURCES harness_cuda_hip.cpp
                USES hiwater::main vendor_headers simulated_cuda simulated_hip)
traced_workload(harness_launch_cuda PROGRAM SOURCES harness_launch.cpp
                USES hiwater::main vendor_headers simulated_cuda simulated_cudart)
traced_workload(harness_launch_hip PROGRAM SOURCES harness_launch.cpp
                USES hiwater::main vendor_headers simulated_hip)
target_compile_definitions(harness_launch_hip PRIVATE FOR_HIP)
traced_workload(adapted_suites PROGRAM SOURCES adapted_suites.cpp
                USES hiwater::hiwater benchmark::benchmark GTest::gtest vendor_headers simulated_cuda)
