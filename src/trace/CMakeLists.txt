hiwater_layer(trace INCLUDES base stats protocol phases record probe measure)
target_link_libraries(hiwater_trace PRIVATE hiwater_libdw hiwater_iberty)

foreach(name inject inject_gpu inject_host preload new)
  hiwater_embed(hiwater_trace ${name}_file hiwater_${name})
endforeach()
hiwater_embed(hiwater_trace python_pools_file ${PROJECT_SOURCE_DIR}/src/inject/pools/python_pools.py)
