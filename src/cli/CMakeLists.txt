add_subdirectory(args)

# A door: it parses, calls one operation, and shows its answer.
hiwater_layer(cli COLD INCLUDES base record judge term report ops cli/args
              EXCEPT args/ main.cpp describe.cpp)

add_executable(hiwater_program main.cpp)
set_target_properties(hiwater_program PROPERTIES OUTPUT_NAME hiwater)
target_compile_definitions(hiwater_program PRIVATE HIWATER_VERSION="${PROJECT_VERSION}")
target_link_libraries(hiwater_program PRIVATE hiwater_cli)

add_executable(hiwater_describe describe.cpp)
set_target_properties(hiwater_describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hiwater_describe PRIVATE HIWATER_VERSION="${PROJECT_VERSION}")
target_link_libraries(hiwater_describe PRIVATE hiwater_cli)
