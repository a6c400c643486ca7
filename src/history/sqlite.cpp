// `Database` on a SQLite file.

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "history/database.hpp"
#include "history/libsqlite.hpp"
#include "history/sqlite_locks.hpp"

namespace hiwater {
namespace {

constexpr int hiwater_application_id = 0x68697772;  // "hiwr"
constexpr double busy_sleep_seconds = 0.01;
constexpr int max_busy_retries = 12'000;  // Two minutes in all.

class Sqlite final : public Database {
 public:
  /// An empty `path` opens a temporary database.
  explicit Sqlite(const std::string& path) : path_(path.empty() ? "a temporary index" : path) {
    // The "./" keeps a name such as ":memory:" or "file:x" a plain path.
    const std::string file = path.empty() || path.starts_with('/') ? path : "./" + path;
    // Create the file here: SQLite's mode, 0644, denies group write access under any umask.
    if (!file.empty() && !path_exists(file))
      Descriptor(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    const int status =
        sqlite_.open(file.c_str(), &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                     file.empty() ? nullptr : vfs_with_ofd_locks(sqlite_, file));
    if (status != SQLITE_OK) {
      sqlite_.close(handle_);
      throw Error(fmt::format("{}: cannot open the history", path_),
                  "check the path and its permissions");
    }
    sqlite_.busy_handler(
        handle_,
        [](void* self, int tries) {
          return int{static_cast<Sqlite*>(self)->wait_while_busy(tries)};
        },
        this);
  }
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() override { sqlite_.close.call_unchecked(handle_); }

  const std::string& name() const override { return path_; }

  void execute(const std::string& sql, const std::vector<std::string_view>& values,
               const std::function<void(const Row&)>& each_row) override {
    const Statement statement = prepare(sql);
    sqlite3_stmt* prepared = statement.get();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const int parameter = sqlite_.parameter_index(prepared, fmt::format("${}", i + 1).c_str());
      check_status(sqlite_.bind(prepared, parameter, values[i].empty() ? "" : values[i].data(),
                                values[i].size(), nullptr, SQLITE_UTF8));
    }
    int status = 0;
    Row row;
    while ((status = sqlite_.step(prepared)) == SQLITE_ROW) {
      row.clear();
      for (int column = 0; column < sqlite_.column_count(prepared); ++column) {
        const auto* text = reinterpret_cast<const char*>(sqlite_.column_text(prepared, column));
        row.emplace_back(text ? text : "", sqlite_.column_bytes(prepared, column));
      }
      if (each_row) each_row(row);
    }
    check_status(status == SQLITE_DONE ? SQLITE_OK : status);
  }

  void insert(std::string_view table, std::size_t columns,
              const std::vector<std::string>& cells) override {
    const Statement statement =
        prepare(fmt::format("INSERT OR IGNORE INTO {} VALUES ({})", table,
                            join(std::vector<std::string>(columns, "?"), ",")));
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const std::size_t column = at % columns + 1;
      check_status(sqlite_.bind(statement.get(), static_cast<int>(column), cells[at].data(),
                                cells[at].size(), nullptr, SQLITE_UTF8));
      if (column < columns) continue;
      const int status = sqlite_.step(statement.get());
      check_status(status == SQLITE_DONE ? sqlite_.reset(statement.get()) : status);
    }
  }

  bool has_table(const char* name) override {
    bool found = false;
    execute("SELECT 1 FROM sqlite_master WHERE name = $1", {name},
            [&](const Row&) { found = true; });
    return found;
  }

  void reclaim_space() override { execute("VACUUM", {}, {}); }

  void begin_write_transaction() override { execute("BEGIN IMMEDIATE", {}, {}); }

  void require_writable() override {
    const std::string file = absolute_path(path_);
    // The folder must be writable too, because SQLite creates its journal there.
    if (::access(file.c_str(), W_OK) != 0 ||
        ::access(file.substr(0, file.rfind('/') + 1).c_str(), W_OK) != 0)
      throw Error(fmt::format("{}: cannot write the history: {}", path_, system_message()),
                  "check the permissions of the file and of its folder");
  }

  int schema_version() override {
    int version = 0;
    // One statement, so that another writer cannot create the schema between the three reads.
    execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version",
        {}, [&](const Row& row) {
          if (to_number<int>(row[0]) != hiwater_application_id && row[2] != "0")
            throw not_a_history();
          version = to_number<int>(row[1]).value_or(0);
        });
    return version;
  }

  void set_schema_version(int version) override {
    execute(fmt::format("PRAGMA application_id = {}", hiwater_application_id), {}, {});
    execute(fmt::format("PRAGMA user_version = {}", version), {}, {});
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(Libsqlite::finalize)>;

  Statement prepare(const std::string& sql) {
    sqlite3_stmt* prepared = nullptr;
    check_status(sqlite_.prepare(handle_, sql.c_str(), -1, &prepared, nullptr));
    return {prepared, sqlite_.finalize};
  }

  /// SQLite reports a file system without lock support as SQLITE_BUSY or SQLITE_IOERR.
  bool file_system_lacks_locks() const {
    // Never closed: closing any descriptor drops all of this process's POSIX locks on the file.
    if (lock_probe_fd_ < 0) lock_probe_fd_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    struct flock lock {};
    return lock_probe_fd_ >= 0 && ::fcntl(lock_probe_fd_, F_GETLK, &lock) != 0;
  }

  bool wait_while_busy(int tries) const {
    if (tries >= max_busy_retries || (tries == 100 && file_system_lacks_locks())) return false;
    sleep_seconds(busy_sleep_seconds);
    return true;
  }

  Error not_a_history() const {
    return Error(fmt::format("{}: it is not a hiwater history", path_),
                 fmt::format("choose another with {}", vocabulary().database));
  }

  void check_status(int status) const {
    if (status == SQLITE_OK) return;
    if (status == SQLITE_NOTADB) throw not_a_history();
    if ((status == SQLITE_BUSY || status == SQLITE_IOERR) && file_system_lacks_locks())
      throw Error(fmt::format("{}: its file system has no file locks", path_),
                  "keep the history on a local disk, or in PostgreSQL");
    throw Error(fmt::format("{}: {}", path_, sqlite_.message(handle_)),
                status == SQLITE_FULL || status == SQLITE_IOERR
                    ? "free some space and try again; what was stored before is safe"
                : status == SQLITE_BUSY ? "another writer holds it; try again"
                                        : "nothing was changed");
  }

  Libsqlite sqlite_;
  std::string path_;
  sqlite3* handle_ = nullptr;
  mutable int lock_probe_fd_ = -1;
};

}  // namespace

bool is_sqlite_history(const std::string& path) {
  std::array<char, 72> header{};
  if (!read_file_header_keeping_locks(path, header)) return false;
  const std::string_view text(header.data(), header.size());
  return text.starts_with("SQLite format 3") && text.ends_with("hiwr");
}

std::unique_ptr<Database> open_temporary_sqlite() { return std::make_unique<Sqlite>(""); }

std::unique_ptr<Database> open_sqlite(const std::string& path) {
  return std::make_unique<Sqlite>(path);
}

}  // namespace hiwater
