hiwater_layer(library COLD INCLUDES base phases report ops cli/args EXCEPT main.cpp shared_runtime.cpp)

# The public library. Its layers' objects are listed explicitly: nothing inside it calls the public
# functions, so the linker would not take them from an archive.
add_library(hiwater SHARED $<TARGET_OBJECTS:hiwater_library> $<TARGET_OBJECTS:hiwater_bench>
                           $<TARGET_OBJECTS:hiwater_measure> $<TARGET_OBJECTS:hiwater_probe>)
set_target_properties(hiwater PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(hiwater PRIVATE hiwater_library)
target_link_options(hiwater PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(HIWATER_PORTABLE)
  target_sources(hiwater PRIVATE shared_runtime.cpp)
  target_link_options(hiwater PRIVATE LINKER:--wrap=__cxa_get_globals,--wrap=__cxa_get_globals_fast)
endif()
target_compile_features(hiwater INTERFACE cxx_std_17)
target_include_directories(hiwater INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(hiwater_main STATIC main.cpp)
set_target_properties(hiwater_main PROPERTIES EXPORT_NAME main
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(hiwater_main PUBLIC hiwater)

add_library(hiwater::hiwater ALIAS hiwater)
add_library(hiwater::main ALIAS hiwater_main)
