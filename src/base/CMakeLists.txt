hiwater_layer(base
  SOURCES clock.cpp dates.cpp digest.cpp escape.cpp json_reader.cpp json_repair.cpp json_writer.cpp read_file.cpp
          subprocess.cpp text.cpp text_file.cpp units.cpp utf8.cpp write_file.cpp
  USES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(hiwater_base PRIVATE simdjson::simdjson)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(hiwater_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
