#pragma once

// Declarations of the SQLite functions that hiwater calls, so that a build needs no sqlite3.h.

#include "base/system/shared_library.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-redundant-declaration)
extern "C" {
struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_vfs;
sqlite3_vfs* sqlite3_vfs_find(const char*);
int sqlite3_vfs_register(sqlite3_vfs*, int);
int sqlite3_open_v2(const char*, sqlite3**, int, const char*);
int sqlite3_close(sqlite3*);
int sqlite3_busy_handler(sqlite3*, int (*)(void*, int), void*);
int sqlite3_prepare_v2(sqlite3*, const char*, int, sqlite3_stmt**, const char**);
int sqlite3_finalize(sqlite3_stmt*);
int sqlite3_bind_parameter_index(sqlite3_stmt*, const char*);
int sqlite3_bind_text64(sqlite3_stmt*, int, const char*, unsigned long long, void (*)(void*),
                        unsigned char);
int sqlite3_step(sqlite3_stmt*);
int sqlite3_reset(sqlite3_stmt*);
int sqlite3_column_count(sqlite3_stmt*);
const unsigned char* sqlite3_column_text(sqlite3_stmt*, int);
int sqlite3_column_bytes(sqlite3_stmt*, int);
const char* sqlite3_errmsg(sqlite3*);
}
// NOLINTEND(readability-identifier-naming, readability-redundant-declaration)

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
  static constexpr int ok = 0;
  static constexpr int busy = 5;
  static constexpr int io_error = 10;
  static constexpr int full = 13;
  static constexpr int not_a_database = 26;
  static constexpr int row = 100;
  static constexpr int done = 101;
  static constexpr int open_to_write_or_create = 6;
  static constexpr int utf8 = 1;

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
