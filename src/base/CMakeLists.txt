hiwater_layer(base
  SOURCES clock.cpp escape.cpp json_writer.cpp read_file.cpp subprocess.cpp text.cpp units.cpp
          utf8.cpp write_file.cpp
  USES fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
