hiwater_layer(probe
  SOURCES host/git.cpp host/machine.cpp host/process.cpp host/process_tree.cpp host/rank.cpp
          gpu/amd.cpp gpu/drm_card.cpp gpu/drm_clients.cpp gpu/drm_fdinfo.cpp gpu/gpu.cpp
          gpu/intel.cpp gpu/inventory.cpp gpu/kfd.cpp gpu/nvidia.cpp gpu/nvidia_gpu.cpp gpu/nvml.cpp
          gpu/vendors.cpp gpu/visible_list.cpp
          runtime/cuda_api.cpp runtime/cuda_devices.cpp runtime/opencl_devices.cpp
  USES hiwater_record hiwater_opencl_headers)
