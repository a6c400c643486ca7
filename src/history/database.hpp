#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hiwater/error.hpp"

namespace hiwater {

/// The connection dropped. The transaction in progress was either rolled back or fully committed,
/// and the caller cannot tell which. The next call reconnects.
struct ConnectionLost : Error {
  using Error::Error;
};

/// The SQL interface that the store needs, implemented for SQLite and PostgreSQL. Failures throw an
/// `Error` that names the database.
class Database {
 public:
  using Row = std::vector<std::string_view>;

  virtual ~Database() = default;

  /// The name to show in messages. Never contains a password.
  virtual const std::string& name() const = 0;

  /// Runs one statement, with `values` bound to the placeholders $1, $2 and so on.
  virtual void execute(const std::string& sql, const std::vector<std::string_view>& values = {},
                       const std::function<void(const Row&)>& each_row = {}) = 0;

  /// Bulk insert. `cells` is row-major, `columns` to a row. Rows with a duplicate key are skipped.
  virtual void insert(std::string_view table, std::size_t columns,
                      const std::vector<std::string>& cells) = 0;

  /// Starts a transaction and takes the write lock, which serialises all writers.
  virtual void begin_write_transaction() = 0;

  virtual void require_writable() = 0;

  virtual bool has_table(const char* name) = 0;

  /// Frees the disk space of deleted rows. A no-op for a database that vacuums itself.
  virtual void reclaim_space() {}

  /// 0 for a new database. Throws if it belongs to some other program.
  virtual int schema_version() = 0;
  virtual void set_schema_version(int version) = 0;
};

std::unique_ptr<Database> open_sqlite(const std::string& path);
/// An empty database in a temporary file, which is deleted when the object is destroyed.
std::unique_ptr<Database> open_temporary_sqlite();
/// Checks the file's header for hiwater's application id. Does not disturb this process's locks.
bool is_sqlite_history(const std::string& path);
std::unique_ptr<Database> open_postgresql(const std::string& url);

}  // namespace hiwater
