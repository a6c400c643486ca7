# A project of its own too: `cmake -S examples -B out` finds an installed hiwater.
cmake_minimum_required(VERSION 3.22)
project(hiwater_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(hiwater REQUIRED)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(scopes scopes.cpp)
target_link_libraries(scopes PRIVATE hiwater::hiwater)

add_executable(cpu_bench cpu_bench.cpp)
target_link_libraries(cpu_bench PRIVATE hiwater::main)

find_package(OpenCL)
if(OpenCL_FOUND)
  add_executable(opencl_bench opencl_bench.cpp)
  target_link_libraries(opencl_bench PRIVATE hiwater::main OpenCL::OpenCL)
endif()

# By hand, since enabling CUDA in CMake takes longer than compiling the example.
find_program(NVCC nvcc)
if(NVCC)
  add_custom_command(OUTPUT cuda_bench DEPENDS cuda_bench.cu hiwater::main hiwater::hiwater VERBATIM
    COMMAND ${NVCC} -O2 -std=c++17 -o cuda_bench ${CMAKE_CURRENT_SOURCE_DIR}/cuda_bench.cu
            -I$<JOIN:$<TARGET_PROPERTY:hiwater::hiwater,INTERFACE_INCLUDE_DIRECTORIES>,,>
            $<TARGET_FILE:hiwater::main> -L$<TARGET_FILE_DIR:hiwater::hiwater> -lhiwater
            -Xlinker -rpath=$<TARGET_FILE_DIR:hiwater::hiwater>)
  add_custom_target(cuda_example ALL DEPENDS cuda_bench)
endif()
