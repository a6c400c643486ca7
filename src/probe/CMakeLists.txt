hiwater_layer(probe
  SOURCES host/git.cpp host/machine.cpp host/process.cpp host/process_tree.cpp
          gpu/nvidia.cpp gpu/nvidia_gpu.cpp gpu/nvml.cpp gpu/vendors.cpp gpu/visible_list.cpp
  USES hiwater_record)
