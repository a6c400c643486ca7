hiwater_layer(bench
  SOURCES benchmark_body.cpp cases.cpp cuda_timer.cpp opencl_timer.cpp sampling.cpp state.cpp
          workloads.cpp
  USES hiwater_measure)
