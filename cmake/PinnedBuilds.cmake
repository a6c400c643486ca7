# Builds pinned releases as static libraries, and adds them to their targets of Dependencies.cmake.

include(ExternalProject)
include(ProcessorCount)

# For a library that is plain sources. Its own build files would bring tests, options and installs.
function(hiwater_compile name)
  add_library(pinned_${name} STATIC ${ARGN})
  target_include_directories(pinned_${name} PRIVATE
                             $<TARGET_PROPERTY:hiwater_${name},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(pinned_${name} PRIVATE -w -fvisibility=hidden)
  set_target_properties(pinned_${name} PROPERTIES C_EXTENSIONS ON EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(hiwater_${name} INTERFACE pinned_${name})
endfunction()

# For one that needs its configure script. STEPS are what follows `make -C`, in order.
function(hiwater_configure_and_make name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "OPTIONS;STEPS;ARCHIVES;AFTER")
  ProcessorCount(cores)
  set(steps "")
  foreach(step ${arg_STEPS})
    separate_arguments(step)
    list(APPEND steps COMMAND ${HIWATER_MAKE} --silent --jobs=${cores} -C ${step})
  endforeach()
  list(POP_FRONT steps)
  set(folder ${source}/../build)
  cmake_path(NORMAL_PATH folder)
  list(TRANSFORM arg_ARCHIVES PREPEND ${folder}/)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -dumpmachine OUTPUT_VARIABLE host
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(STRIP "${CMAKE_C_COMPILER_LAUNCHER} ${CMAKE_C_COMPILER}" compiler)
  ExternalProject_Add(pinned_${name} SOURCE_DIR ${source} BINARY_DIR ${folder} DEPENDS ${arg_AFTER}
    CONFIGURE_COMMAND ${source}/configure --host=${host} --disable-dependency-tracking
                      CC=${compiler} AR=${CMAKE_AR} RANLIB=${CMAKE_RANLIB} ${arg_OPTIONS}
                      "CFLAGS=-O2 -w -fPIC -ffunction-sections -fdata-sections"
    BUILD_COMMAND ${steps} INSTALL_COMMAND "" BUILD_BYPRODUCTS ${arg_ARCHIVES}
    LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
  target_link_libraries(hiwater_${name} INTERFACE ${arg_ARCHIVES})
endfunction()

function(hiwater_build_sqlite)
  # Debian has the plain sources, from which the one file that upstream ships has to be made.
  find_program(HIWATER_TCLSH NAMES tclsh tclsh8.6)
  if(HIWATER_TCLSH AND HIWATER_MAKE)
    hiwater_source(sqlite)
  else()
    message(STATUS "SQLite: without tclsh and make, only upstream's archive will do")
    hiwater_source(sqlite UPSTREAM)
  endif()
  if(NOT EXISTS ${sqlite_source}/sqlite3.c)
    execute_process(COMMAND env -u CC sh -c "./configure --disable-tcl && ${HIWATER_MAKE} sqlite3.c"
                    WORKING_DIRECTORY ${sqlite_source} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  endif()
  file(COPY ${sqlite_source}/sqlite3.h DESTINATION ${hiwater_unpacked}/sqlite_header)
  hiwater_headers(sqlite ${hiwater_unpacked}/sqlite_header)
  hiwater_compile(sqlite ${sqlite_source}/sqlite3.c)
  target_compile_definitions(pinned_sqlite PRIVATE SQLITE_OMIT_LOAD_EXTENSION)
  target_compile_definitions(hiwater_sqlite INTERFACE HIWATER_LINKS_SQLITE)
endfunction()

function(hiwater_build_iberty)
  hiwater_source(libiberty)
  set(folder ${hiwater_unpacked}/libiberty_headers)
  foreach(name ansidecl demangle libiberty safe-ctype)
    file(COPY ${libiberty_source}/include/${name}.h DESTINATION ${folder})
  endforeach()
  hiwater_headers(iberty ${folder})
  set(folder ${libiberty_source}/libiberty)
  hiwater_compile(iberty ${folder}/rust-demangle.c ${folder}/safe-ctype.c)
  target_compile_definitions(pinned_iberty PRIVATE HAVE_STRING_H)
  hiwater_licence(libiberty ${folder}/COPYING.LIB)
endfunction()

function(hiwater_build_expat)
  hiwater_source(expat)
  file(GLOB folder ${expat_source}/lib ${expat_source}/expat/lib)
  file(CONFIGURE OUTPUT ${folder}/expat_config.h CONTENT [[
#define XML_GE 1
#define XML_CONTEXT_BYTES 1024
#define XML_DEV_URANDOM 1
#define BYTEORDER __BYTE_ORDER__
]])
  hiwater_headers(expat ${folder})
  hiwater_compile(expat ${folder}/xmlparse.c ${folder}/xmlrole.c ${folder}/xmltok.c)
  target_compile_definitions(hiwater_expat INTERFACE HIWATER_LINKS_EXPAT)
  hiwater_licence(expat ${folder}/../COPYING)
endfunction()

function(hiwater_build_zlib)
  hiwater_source(zlib)
  hiwater_headers(zlib ${zlib_source})
  file(GLOB sources ${zlib_source}/*.c)
  hiwater_compile(zlib ${sources})
  target_compile_definitions(pinned_zlib PRIVATE HAVE_UNISTD_H)
  set_target_properties(pinned_zlib PROPERTIES OUTPUT_NAME z ARCHIVE_OUTPUT_DIRECTORY ${zlib_source})
  target_compile_definitions(hiwater_zlib INTERFACE HIWATER_LINKS_ZLIB)
  hiwater_licence(zlib ${zlib_source}/LICENSE)
endfunction()

# Only the decoder, for compressed debug sections.
function(hiwater_build_zstd)
  file(GLOB sources ${zstd_source}/lib/common/*.c ${zstd_source}/lib/decompress/*.c)
  add_library(hiwater_zstd INTERFACE)
  hiwater_compile(zstd ${sources})
  target_compile_definitions(pinned_zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_TRACE=0)
  set_target_properties(pinned_zstd PROPERTIES OUTPUT_NAME zstd
                                               ARCHIVE_OUTPUT_DIRECTORY ${zstd_source}/lib)
  hiwater_licence(zstd ${zstd_source}/LICENSE)
endfunction()

function(hiwater_build_libdw)
  hiwater_source(zstd)
  hiwater_build_zstd()
  hiwater_build_zlib()
  hiwater_source(zlib)
  hiwater_configure_and_make(libdw ${elfutils_source} AFTER pinned_zlib pinned_zstd
    OPTIONS --disable-debuginfod --disable-libdebuginfod --disable-demangler --disable-nls
            --without-bzlib --without-lzma --with-zstd PKG_CONFIG=false
            "CPPFLAGS=-I${zlib_source} -I${zstd_source}/lib"
            "LDFLAGS=-L${zlib_source} -L${zstd_source}/lib"
    STEPS lib "libelf libelf.a" "libcpu libcpu.a" "backends libebl_backends.a" "libebl libebl.a"
          "libdwelf libdwelf.a" "libdwfl libdwfl.a" "libdw known-dwarf.h libdw.a"
    ARCHIVES libdw/libdw.a libelf/libelf.a lib/libeu.a)
  # By their files, which keeps them after the archives that need them.
  target_link_libraries(hiwater_libdw INTERFACE $<TARGET_FILE:pinned_zlib> $<TARGET_FILE:pinned_zstd>)
  target_compile_definitions(hiwater_libdw INTERFACE HIWATER_LINKS_LIBDW)
  hiwater_licence(elfutils ${elfutils_source}/COPYING-LGPLV3 ${elfutils_source}/COPYING)
endfunction()
