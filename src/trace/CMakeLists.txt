# A library that runs inside the target. It needs nothing but libc, so that it fits into any
# program, and it travels inside ours, which so stays one file.
function(hiwater_injected name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(hiwater_${name} MODULE ${sources})
  hiwater_includes(hiwater_${name} PRIVATE)
  target_include_directories(hiwater_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # Any other model of TLS, and lazy binding, would call the loader from inside `malloc`.
  target_compile_options(hiwater_${name} PRIVATE -O2 -fno-exceptions -fno-rtti -fno-sanitize=all
                         -fvisibility=hidden -U_GLIBCXX_ASSERTIONS -ftls-model=initial-exec
                         -fasynchronous-unwind-tables)
  target_link_options(hiwater_${name} PRIVATE -s -fno-sanitize=all
                      LINKER:-z,nodelete,-z,defs,-z,now)
  target_link_libraries(hiwater_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  hiwater_embed(hiwater_trace ${name}_library hiwater_${name})
endfunction()

# What LD_PRELOAD names in place of one of those. inject/glibc_only.cpp says why.
function(hiwater_preload name)
  add_library(hiwater_${name}_preload MODULE inject/glibc_only.cpp)
  target_compile_options(hiwater_${name}_preload PRIVATE -fno-sanitize=all)
  # In a file, since no way of quoting the dollar suits every generator.
  set(arguments ${CMAKE_CURRENT_BINARY_DIR}/${name}_preload.rsp)
  file(WRITE ${arguments} "--auxiliary=$ORIGIN/libhiwater_${name}.so")
  target_link_options(hiwater_${name}_preload PRIVATE -s -nostdlib -fno-sanitize=all
                      LINKER:-z,noseparate-code,-z,norelro,@${arguments})
  hiwater_embed(hiwater_trace ${name}_preload hiwater_${name}_preload)
endfunction()

hiwater_layer(trace INCLUDES base stats phases record probe measure EXCEPT inject/)
target_link_libraries(hiwater_trace PRIVATE hiwater_libdw)

hiwater_injected(inject inject/core/*.cpp inject/gpu/*.cpp inject/pools/*.cpp inject/ranges/*.cpp
                 ../phases/*.cpp)
target_link_libraries(hiwater_inject PRIVATE hiwater_opencl_headers)
hiwater_injected(host inject/core/*.cpp inject/host/*.cpp)
hiwater_preload(inject)
hiwater_preload(host)
hiwater_injected(new inject/operator_new.cpp)
hiwater_embed(hiwater_trace python_pools ${CMAKE_CURRENT_SOURCE_DIR}/inject/pools/python_pools.py)
