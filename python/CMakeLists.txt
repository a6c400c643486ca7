find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
                    binding/measuring.cpp binding/module.cpp binding/records.cpp)
# The folders of src/ that the binding may include.
hiwater_includes(_core PRIVATE base record probe measure bench formats judge report ops)
target_compile_definitions(_core PRIVATE HIWATER_VERSION="${PROJECT_VERSION}")
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

if(SKBUILD)
  # The wheel carries the program, and the two libraries that a machine may not have.
  set_target_properties(_core hiwater_program PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS _core hiwater_program DESTINATION hiwater)
  hiwater_install_libraries(DESTINATION hiwater/lib)
else()
  # For the tests, build/python is the package as it would be installed.
  set(package ${PROJECT_BINARY_DIR}/python/hiwater)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
  file(MAKE_DIRECTORY ${package})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/hiwater hiwater/*)
  list(REMOVE_ITEM sources __pycache__)
  foreach(source ${sources})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/hiwater/${source} ${package}/${source} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ../../bin/hiwater ${package}/hiwater SYMBOLIC)
endif()
