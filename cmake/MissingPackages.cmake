# For `pip install`, which cannot ask for root: unpacks the distribution's own packages of the
# libraries that are missing into the build folder.

set(needed_headers fmt/format.h simdjson.h xxhash.h sqlite3.h elfutils/libdwfl.h gelf.h CL/cl_layer.h)
set(their_packages libfmt-dev libsimdjson-dev libxxhash-dev libsqlite3-dev libdw-dev libelf-dev
                   opencl-c-headers)
set(missing "")
foreach(header package IN ZIP_LISTS needed_headers their_packages)
  unset(found)
  find_path(found ${header} NO_CACHE)
  if(NOT found)
    list(APPEND missing ${package})
  endif()
endforeach()

if(NOT HIWATER_DYGRAPHS AND NOT EXISTS /usr/share/javascript/dygraphs)
  list(APPEND missing libjs-dygraphs)
endif()

if(missing)
  set(unpacked ${PROJECT_BINARY_DIR}/packages)
  execute_process(COMMAND sh ${PROJECT_SOURCE_DIR}/scripts/unpack-packages ${unpacked} ${missing}
                  RESULT_VARIABLE failed)
  if(failed)
    list(JOIN missing " " missing)
    message(FATAL_ERROR "Libraries are missing, and could not be fetched. On Debian or Ubuntu, run:\n"
                        "  sudo apt-get install ${missing}\n")
  endif()
  list(APPEND CMAKE_PREFIX_PATH ${unpacked}/usr)
  include_directories(SYSTEM ${unpacked}/usr/include)
endif()
