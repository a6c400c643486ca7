find_path(SQLITE_INCLUDE_DIR sqlite3.h REQUIRED)
hiwater_layer(history SOURCES base_branch.cpp order.cpp postgresql.cpp provenance.cpp series.cpp sqlite.cpp store.cpp USES hiwater_probe)
target_include_directories(hiwater_history SYSTEM PRIVATE ${SQLITE_INCLUDE_DIR})
