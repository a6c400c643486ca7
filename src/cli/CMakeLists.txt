hiwater_layer(cli
  SOURCES arguments.cpp changes_report.cpp check.cpp command.cpp compare.cpp devices.cpp export.cpp
          gbench_to_asv.cpp help.cpp history.cpp job_rank.cpp leaks.cpp leaks_bracket.cpp measured_run.cpp
          new_record.cpp output.cpp run.cpp show_import.cpp verdict_output.cpp verify_extras.cpp
          versus.cpp watch.cpp watch_outputs.cpp
  USES hiwater_bench hiwater_trace hiwater_formats hiwater_history hiwater_report)

add_executable(hiwater_program main.cpp)
set_target_properties(hiwater_program PROPERTIES OUTPUT_NAME hiwater)
target_compile_definitions(hiwater_program PRIVATE HIWATER_VERSION="${PROJECT_VERSION}")
target_link_libraries(hiwater_program PRIVATE hiwater_cli)

add_executable(hiwater_describe describe.cpp)
set_target_properties(hiwater_describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hiwater_describe PRIVATE HIWATER_VERSION="${PROJECT_VERSION}")
target_link_libraries(hiwater_describe PRIVATE hiwater_cli)
