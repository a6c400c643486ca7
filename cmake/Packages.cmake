# `cpack`: a .deb and a tarball.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The hiwater project")
set(CPACK_PACKAGE_DESCRIPTION "hiwater tells how long a command or function took, how much host and GPU
memory it needed at the peak, whether it leaks, and whether a commit made it worse.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on demand, so no scan finds them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0, libdw1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, libunwind8")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libpq5)

# A tarball can declare no dependencies, so it carries the two libraries that few systems have.
set(bundle_folder ${CMAKE_INSTALL_LIBDIR}/hiwater)
hiwater_install_libraries(DESTINATION ${bundle_folder} COMPONENT bundled EXCLUDE_FROM_ALL)
set_target_properties(hiwater_program PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle_folder}")
set_target_properties(hiwater PROPERTIES INSTALL_RPATH "$ORIGIN/hiwater")
# To change the path as it installs, CMake would pad it with empty entries, and each of those is
# the current folder.
set_target_properties(hiwater_program hiwater PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                                         INSTALL_RPATH_USE_LINK_PATH ON)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackByGenerator.cmake)
file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "if(CPACK_GENERATOR STREQUAL TGZ)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS [[${PROJECT_BINARY_DIR}]] hiwater bundled /)
endif()
")
include(CPack)
