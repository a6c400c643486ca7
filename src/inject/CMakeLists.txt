# The libraries that run inside the target. They need nothing but libc, so that they fit into any
# program. `trace` embeds them, so that hiwater stays one file.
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
endfunction()

# The stub that LD_PRELOAD names in place of an injected library. glibc_only.cpp says why.
function(hiwater_preload name)
  add_library(hiwater_${name}_preload MODULE glibc_only.cpp)
  target_compile_options(hiwater_${name}_preload PRIVATE -fno-sanitize=all)
  # In a response file, since no quoting of $ORIGIN works with every CMake generator.
  set(arguments ${CMAKE_CURRENT_BINARY_DIR}/${name}_preload.rsp)
  file(WRITE ${arguments} "--auxiliary=$ORIGIN/libhiwater_${name}.so")
  target_link_options(hiwater_${name}_preload PRIVATE -s -nostdlib -fno-sanitize=all
                      LINKER:-z,noseparate-code,-z,norelro,@${arguments})
endfunction()

hiwater_injected(inject core/*.cpp gpu/*.cpp pools/*.cpp ranges/*.cpp ../phases/*.cpp)
target_link_libraries(hiwater_inject PRIVATE hiwater_opencl_headers)
hiwater_injected(host core/*.cpp host/*.cpp)
hiwater_injected(new operator_new.cpp)
hiwater_preload(inject)
hiwater_preload(host)
