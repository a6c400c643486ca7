# How hiwater's own targets are compiled.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(HIWATER_CCACHE ccache)
if(HIWATER_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${HIWATER_CCACHE})
  set(CMAKE_C_COMPILER_LAUNCHER ${HIWATER_CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed)
if(HIWATER_PORTABLE)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,ALL)
  # libhiwater's exceptions cross into its users' code, so it must share their unwinder.
  add_link_options($<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>>:-static-libgcc>)
endif()
if(HIWATER_WERROR)
  add_compile_options(-Werror)
endif()
if(HIWATER_SANITIZE)
  add_compile_options(-fsanitize=${HIWATER_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${HIWATER_SANITIZE})
endif()

# One folder of src/, as the static library hiwater_<name>, with every source in and below it but
# those under EXCEPT. INCLUDES lists the folders whose headers it may include, and
# tests/test_layout.py holds it to that. LINKS lists libraries that are not ours. A folder
# that is COLD has no inner loops, and compiles a third sooner for being optimised less.
function(hiwater_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer COLD "" "INCLUDES;LINKS;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(path ${layer_EXCEPT})
    list(FILTER sources EXCLUDE REGEX "^${path}")
  endforeach()
  if(NOT sources)
    add_library(hiwater_${name} INTERFACE)
    return()
  endif()
  add_library(hiwater_${name} STATIC ${sources})
  set_target_properties(hiwater_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                   VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(hiwater_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                                    ${PROJECT_SOURCE_DIR}/src)
  if(layer_COLD)
    target_compile_options(hiwater_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  target_link_libraries(hiwater_${name} PUBLIC ${layer_LINKS})
  hiwater_includes(hiwater_${name} PUBLIC ${layer_INCLUDES})
endfunction()

# Links the libraries of the named folders. That of cli/args is hiwater_args.
function(hiwater_includes target visibility)
  list(TRANSFORM ARGN REPLACE "^(.*/)?([a-z]+)$" "hiwater_\\2" OUTPUT_VARIABLE libraries)
  target_link_libraries(${target} ${visibility} ${libraries})
  # Most of a source's compile time goes on the headers that it shares with its neighbours.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HIWATER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Defines `std::string_view hiwater::<function>()` in the library, with the bytes of a file, or of
# the file that a target builds.
function(hiwater_embed library function source)
  set(file ${source})
  if(TARGET ${source})
    set(file $<TARGET_FILE:${source}>)
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${output} -DFUNCTION=${function} -P ${script})
  target_sources(${library} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
