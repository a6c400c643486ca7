add_executable(memory_workload memory_workload.cpp)
target_link_libraries(memory_workload PRIVATE Threads::Threads)
