# `cmake --install`: the program, the library, its headers, and a config for find_package.

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hiwater)

install(TARGETS hiwater_program)
install(TARGETS hiwater hiwater_main EXPORT hiwater)
install(DIRECTORY include/hiwater TYPE INCLUDE)
install(EXPORT hiwater NAMESPACE hiwater:: FILE hiwater-config.cmake DESTINATION ${config_folder})
write_basic_package_version_file(hiwater-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/hiwater-config-version.cmake DESTINATION ${config_folder})
