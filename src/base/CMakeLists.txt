hiwater_layer(base LINKS fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hiwater_base PRIVATE simdjson::simdjson)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(hiwater_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
