set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
find_package(OpenCL REQUIRED)

add_executable(allocation_loop allocation_loop.cpp)
target_link_libraries(allocation_loop PRIVATE hiwater_opencl_headers OpenCL::OpenCL)
