#pragma once

// The SQLite functions that hiwater calls.

#include <sqlite3.h>

#include "base/system/shared_library.hpp"

#ifdef HIWATER_LINKS_SQLITE
#define HIWATER_SQLITE HIWATER_LINK
#else
#define HIWATER_SQLITE HIWATER_BIND
#endif

namespace hiwater {

class Libsqlite {
  /// The system's SQLite is loaded on demand, since most runs use no history. A build that links
  /// SQLite statically still prefers a shared copy that the process has already loaded.
  static SharedLibrary load() {
#ifdef HIWATER_LINKS_SQLITE
    return SharedLibrary::if_loaded("libsqlite3.so.0");
#else
    return SharedLibrary::require("libsqlite3.so.0", "libsqlite3-0");
#endif
  }

  SharedLibrary library_ = load();

 public:
  HIWATER_SQLITE(find_vfs, sqlite3_vfs_find);
  HIWATER_SQLITE(register_vfs, sqlite3_vfs_register);
  HIWATER_SQLITE(open, sqlite3_open_v2);
  HIWATER_SQLITE(close, sqlite3_close);
  HIWATER_SQLITE(busy_handler, sqlite3_busy_handler);
  HIWATER_SQLITE(prepare, sqlite3_prepare_v2);
  HIWATER_SQLITE(finalize, sqlite3_finalize);
  HIWATER_SQLITE(parameter_index, sqlite3_bind_parameter_index);
  HIWATER_SQLITE(bind, sqlite3_bind_text64);
  HIWATER_SQLITE(step, sqlite3_step);
  HIWATER_SQLITE(reset, sqlite3_reset);
  HIWATER_SQLITE(column_count, sqlite3_column_count);
  HIWATER_SQLITE(column_text, sqlite3_column_text);
  HIWATER_SQLITE(column_bytes, sqlite3_column_bytes);
  HIWATER_SQLITE(message, sqlite3_errmsg);
};

}  // namespace hiwater
