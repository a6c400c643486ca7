#include <fmt/format.h>
#include <sqlite3.h>

#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "base/vocabulary.hpp"
#include "history/database.hpp"

namespace hiwater {
namespace {

constexpr int hiwater_application_id = 0x68697772;  // "hiwr"
constexpr int patience_milliseconds = 120'000;

/// SQLite is loaded on demand, as most runs keep no history.
class Sqlite final : public Database {
 public:
  Sqlite(SharedLibrary library, std::string path) : library_(library), path_(std::move(path)) {
    // The "./" keeps a name such as ":memory:" or "file:x" a plain path.
    const std::string file = path_.starts_with('/') ? path_ : "./" + path_;
    const int status =
        open_(file.c_str(), &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
    if (status != SQLITE_OK) {
      close_(handle_);
      throw Error(fmt::format("{}: cannot open the history", path_),
                  "check the path and its permissions");
    }
    busy_timeout_(handle_, patience_milliseconds);
  }
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() override { close_.quietly(handle_); }

  const std::string& name() const override { return path_; }

  void execute(const char* sql, const std::vector<std::string_view>& values,
               const std::function<void(const Row&)>& each_row) override {
    sqlite3_stmt* prepared = nullptr;
    require(prepare_(handle_, sql, -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, decltype(finalize_)> statement(prepared, finalize_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const int place = parameter_index_(prepared, fmt::format("${}", i + 1).c_str());
      require(bind_(prepared, place, values[i].empty() ? "" : values[i].data(), values[i].size(),
                    SQLITE_STATIC, SQLITE_UTF8));
    }
    int status = 0;
    while ((status = step_(prepared)) == SQLITE_ROW) {
      Row row;
      for (int column = 0; column < column_count_(prepared); ++column) {
        const auto* text = reinterpret_cast<const char*>(column_text_(prepared, column));
        row.emplace_back(text ? text : "", column_bytes_(prepared, column));
      }
      if (each_row) each_row(row);
    }
    require(status == SQLITE_DONE ? SQLITE_OK : status);
  }

  void begin_writing() override { execute("BEGIN IMMEDIATE", {}, {}); }

  int schema_version() override {
    int version = 0;
    // One statement, so that another writer cannot set things up between our looks.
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
    execute(fmt::format("PRAGMA application_id = {}", hiwater_application_id).c_str(), {}, {});
    execute(fmt::format("PRAGMA user_version = {}", version).c_str(), {}, {});
  }

 private:
  Error not_a_history() const {
    return Error(fmt::format("{}: it is not a hiwater history", path_),
                 fmt::format("choose another with {}", vocabulary().database));
  }

  void require(int status) const {
    if (status == SQLITE_OK) return;
    if (status == SQLITE_NOTADB) throw not_a_history();
    throw Error(fmt::format("{}: {}", path_, message_(handle_)),
                status == SQLITE_FULL || status == SQLITE_IOERR
                    ? "free some space and try again; what was stored before is safe"
                : status == SQLITE_BUSY ? "another writer holds it; try again"
                                        : "nothing was changed");
  }

  SharedLibrary library_;

  HIWATER_BIND(open_, sqlite3_open_v2);
  HIWATER_BIND(close_, sqlite3_close);
  HIWATER_BIND(busy_timeout_, sqlite3_busy_timeout);
  HIWATER_BIND(prepare_, sqlite3_prepare_v2);
  HIWATER_BIND(finalize_, sqlite3_finalize);
  HIWATER_BIND(parameter_index_, sqlite3_bind_parameter_index);
  HIWATER_BIND(bind_, sqlite3_bind_text64);
  HIWATER_BIND(step_, sqlite3_step);
  HIWATER_BIND(column_count_, sqlite3_column_count);
  HIWATER_BIND(column_text_, sqlite3_column_text);
  HIWATER_BIND(column_bytes_, sqlite3_column_bytes);

  HIWATER_BIND(message_, sqlite3_errmsg);
  std::string path_;
  sqlite3* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const std::string& path) {
  const auto library = SharedLibrary::open("libsqlite3.so.0");
  if (!library) throw Error(library.why().detail, "install SQLite (libsqlite3-0 on Debian)");
  return std::make_unique<Sqlite>(library.value(), path);
}

}  // namespace hiwater
