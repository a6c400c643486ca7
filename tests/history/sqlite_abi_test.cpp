// A declaration of ours that differed from SQLite's own would not compile beside it.

#include <gtest/gtest.h>
#include <sqlite3.h>

#include "history/libsqlite.hpp"
#include "history/sqlite_vfs_abi.hpp"

namespace hiwater {
namespace {

TEST(SqliteDeclarations, MatchItsHeader) {
  EXPECT_EQ(Libsqlite::ok, SQLITE_OK);
  EXPECT_EQ(Libsqlite::busy, SQLITE_BUSY);
  EXPECT_EQ(Libsqlite::io_error, SQLITE_IOERR);
  EXPECT_EQ(Libsqlite::full, SQLITE_FULL);
  EXPECT_EQ(Libsqlite::not_a_database, SQLITE_NOTADB);
  EXPECT_EQ(Libsqlite::row, SQLITE_ROW);
  EXPECT_EQ(Libsqlite::done, SQLITE_DONE);
  EXPECT_EQ(Libsqlite::open_to_write_or_create, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  EXPECT_EQ(Libsqlite::utf8, SQLITE_UTF8);
  EXPECT_EQ(nullptr, SQLITE_STATIC);
}

TEST(SqliteDeclarations, OfTheLayerForFilesMatchItsHeader) {
  using namespace sqlite_abi;
  EXPECT_EQ(not_found, SQLITE_NOTFOUND);
  EXPECT_EQ(cannot_open, SQLITE_CANTOPEN);
  EXPECT_EQ(short_read, SQLITE_IOERR_SHORT_READ);
  EXPECT_EQ(read_only, SQLITE_OPEN_READONLY);
  EXPECT_EQ(main_database, SQLITE_OPEN_MAIN_DB);
  EXPECT_EQ(powersafe_overwrite, SQLITE_IOCAP_POWERSAFE_OVERWRITE);
  EXPECT_EQ(static_cast<int>(Lock::reserved), SQLITE_LOCK_RESERVED);
  EXPECT_EQ(static_cast<int>(Lock::exclusive), SQLITE_LOCK_EXCLUSIVE);
  EXPECT_EQ(offsetof(FileMethods, lock), offsetof(sqlite3_io_methods, xLock));
  EXPECT_EQ(sizeof(FileMethods), offsetof(sqlite3_io_methods, xShmMap));
  EXPECT_EQ(offsetof(Vfs, name), offsetof(sqlite3_vfs, zName));
  EXPECT_EQ(offsetof(Vfs, open), offsetof(sqlite3_vfs, xOpen));
  EXPECT_EQ(sizeof(Vfs), offsetof(sqlite3_vfs, xSetSystemCall));
}

}  // namespace
}  // namespace hiwater
