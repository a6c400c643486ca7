set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
find_package(OpenCL REQUIRED)

add_executable(allocation_loop allocation_loop.cpp)
target_link_libraries(allocation_loop PRIVATE hiwater_opencl_headers OpenCL::OpenCL)

find_package(benchmark REQUIRED)
add_executable(bodies_in_hiwater bodies_in_hiwater.cpp)
target_link_libraries(bodies_in_hiwater PRIVATE hiwater::main)
add_executable(bodies_in_google bodies_in_google.cpp)
target_link_libraries(bodies_in_google PRIVATE benchmark::benchmark_main)
add_executable(empty_scope empty_scope.cpp)
target_link_libraries(empty_scope PRIVATE hiwater::main)
add_executable(spin spin.cpp)
