add_library(nvml_header INTERFACE)
target_include_directories(nvml_header SYSTEM INTERFACE ${NVML_INCLUDE_DIR})
target_compile_definitions(nvml_header INTERFACE NVML_NO_UNVERSIONED_FUNC_DEFS)

# libnvidia-ml.so.1 in build/tests/<name>/, for LD_LIBRARY_PATH.
function(simulated_nvml name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1 UNITY_BUILD OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${name})
  target_link_libraries(${name} PRIVATE nvml_header nvml_oldest_calls)
endfunction()

add_library(nvml_oldest_calls OBJECT nvml_state.cpp nvml_oldest_calls.cpp)
target_link_libraries(nvml_oldest_calls PRIVATE nvml_header)

simulated_nvml(nvml_old)
simulated_nvml(nvml_current nvml_later_calls.cpp)
