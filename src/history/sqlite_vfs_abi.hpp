#pragma once

// hiwater's own declarations of SQLite's VFS interface. A test checks them against sqlite3.h.

#include <array>

namespace hiwater::sqlite_abi {

constexpr int not_found = 12;
constexpr int cannot_open = 14;
constexpr int short_read = 522;

constexpr int read_only = 0x1;
constexpr int main_database = 0x100;
constexpr int powersafe_overwrite = 0x1000;

enum class Lock : int { none, shared, reserved, pending, exclusive };

/// Version 1 of `sqlite3_io_methods`. The first argument of each is the file.
struct FileMethods {
  int version;
  int (*close)(void*);
  int (*read)(void*, void* into, int size, long long offset);
  int (*write)(void*, const void* from, int size, long long offset);
  int (*truncate)(void*, long long size);
  int (*sync)(void*, int flags);
  int (*size)(void*, long long* size);
  int (*lock)(void*, Lock);
  int (*unlock)(void*, Lock);
  int (*check_reserved_lock)(void*, int* is_reserved);
  int (*control)(void*, int operation, void* argument);
  int (*sector_size)(void*);
  int (*characteristics)(void*);
};

/// Version 2 of `sqlite3_vfs`.
struct Vfs {
  int version;
  int file_size;
  int longest_path;
  Vfs* next;
  const char* name;
  void* data;
  int (*open)(Vfs*, const char* path, void* file, int flags, int* granted);
  std::array<void*, 12> other_methods;
};

}  // namespace hiwater::sqlite_abi
