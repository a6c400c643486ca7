add_executable(fuzz_reader fuzz_reader.cpp)
set_target_properties(fuzz_reader PROPERTIES UNITY_BUILD OFF)
target_link_libraries(fuzz_reader PRIVATE hiwater_formats)
target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)

# One target a reader, which starts from that reader's samples. For a real search, raise -runs and
# drop -use_cmp=0, without which heap addresses get into the inputs, and no run repeats.
set(table ${PROJECT_SOURCE_DIR}/src/formats/formats.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} readers REGEX "^HIWATER_FORMAT")
list(TRANSFORM readers REPLACE ".*\\((.*)\\)" "\\1")
foreach(reader ${readers} any)
  set(pattern ${reader}-*)
  if(reader STREQUAL "any")
    set(pattern *)
  endif()
  file(GLOB seeds ${PROJECT_SOURCE_DIR}/tests/formats/samples/${pattern})
  list(JOIN seeds "," seeds)
  add_test(NAME fuzz_${reader}
           COMMAND fuzz_reader -seed=1 -runs=4000 -use_cmp=0 -timeout=5
                   -rss_limit_mb=1024 -malloc_limit_mb=256 -seed_inputs=${seeds})
  set_tests_properties(fuzz_${reader} PROPERTIES ENVIRONMENT HIWATER_FUZZ_READER=${reader})
endforeach()
