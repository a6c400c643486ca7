# The code that runs inside the target. It needs nothing but libc, so that it fits into any
# program. `trace` embeds it, so that hiwater stays one file.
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
  target_link_libraries(hiwater_${name} PRIVATE hiwater_opencl_headers Threads::Threads
                        ${CMAKE_DL_LIBS})
endfunction()

# The library is linked with three choices of hooks, of which a command's process loads one. Tracing
# GPUs alone leaves `malloc` alone. A process that profiles itself uses `dlopen`, which has little
# room for thread-local variables, so that copy leaves the GPUs out.
set(gpu gpu/*.cpp pools/*.cpp ranges/*.cpp ../phases/*.cpp)
hiwater_injected(inject library.cpp core/*.cpp ${gpu} host/*.cpp)
hiwater_injected(inject_gpu library.cpp core/*.cpp ${gpu})
hiwater_injected(inject_host library.cpp core/*.cpp host/*.cpp)
target_compile_definitions(hiwater_inject PRIVATE HIWATER_HOOKS_GPU HIWATER_HOOKS_HOST)
target_compile_definitions(hiwater_inject_gpu PRIVATE HIWATER_HOOKS_GPU)
target_compile_definitions(hiwater_inject_host PRIVATE HIWATER_HOOKS_HOST)

hiwater_injected(new operator_new.cpp)

# The stub that LD_PRELOAD names in place of the library. glibc_only.cpp says why.
add_library(hiwater_preload MODULE glibc_only.cpp)
target_compile_options(hiwater_preload PRIVATE -fno-sanitize=all)
# In a response file, since no quoting of $ORIGIN works with every CMake generator.
set(arguments ${CMAKE_CURRENT_BINARY_DIR}/preload.rsp)
file(WRITE ${arguments} "--auxiliary=$ORIGIN/libhiwater_inject.so")
target_link_options(hiwater_preload PRIVATE -s -nostdlib -fno-sanitize=all
                    LINKER:-z,noseparate-code,-z,norelro,@${arguments})
