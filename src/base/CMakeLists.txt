hiwater_layer(base LINKS hiwater_fmt Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hiwater_base PRIVATE hiwater_yyjson hiwater_xxhash hiwater_zlib hiwater_expat)
# At -O2, GCC leaves scalar the loops that pass over every byte of an input.
target_compile_options(hiwater_base PRIVATE -ftree-vectorize)
