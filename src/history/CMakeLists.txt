find_path(SQLITE_INCLUDE_DIR sqlite3.h REQUIRED)
hiwater_layer(history INCLUDES base stats record probe)
target_include_directories(hiwater_history SYSTEM PRIVATE ${SQLITE_INCLUDE_DIR})
