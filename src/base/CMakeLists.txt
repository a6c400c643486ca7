hiwater_layer(base LINKS hiwater_fmt Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hiwater_base PRIVATE hiwater_yyjson hiwater_xxhash hiwater_zlib hiwater_expat)
