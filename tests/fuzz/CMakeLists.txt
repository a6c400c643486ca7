add_executable(fuzz_reader fuzz_reader.cpp)
set_target_properties(fuzz_reader PROPERTIES UNITY_BUILD OFF)
target_link_libraries(fuzz_reader PRIVATE hiwater_formats)
target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)

# One target a reader, which starts from that reader's samples. Raise -runs for a real search.
foreach(reader hiwater asv gbench_json gbench_csv hyperfine nvbench pytest_benchmark mprof
               nvidia_smi dmon rocm_smi_text rocm_smi_json any)
  set(pattern ${reader}-*)
  if(reader STREQUAL "any")
    set(pattern *)
  endif()
  file(GLOB seeds ${PROJECT_SOURCE_DIR}/tests/formats/samples/${pattern})
  list(JOIN seeds "," seeds)
  add_test(NAME fuzz_${reader}
           COMMAND fuzz_reader -seed=1 -runs=4000 -timeout=20 -seed_inputs=${seeds})
  set_tests_properties(fuzz_${reader} PROPERTIES ENVIRONMENT HIWATER_FUZZ_READER=${reader})
endforeach()
