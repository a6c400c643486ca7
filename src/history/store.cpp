#include "history/store.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/environment.hpp"
#include "base/read_file.hpp"
#include "base/write_file.hpp"
#include "probe/host/git.hpp"
#include "record/record_json.hpp"

namespace hiwater {

const std::vector<Migration>& schema_migrations() {
  static const std::vector<Migration> all{
      {"CREATE TABLE records (id TEXT PRIMARY KEY, origin TEXT NOT NULL UNIQUE, "
       "position BIGINT NOT NULL UNIQUE, json TEXT NOT NULL)"},
  };
  return all;
}

Store Store::open(const std::optional<std::string>& location, IfAbsent if_absent) {
  std::string path = location.value_or(environment_variable("HIWATER_DB").value_or(""));
  if (path.find("://") != std::string::npos) {
    throw Error(fmt::format("{}: the history must be a file", without_credentials(path)),
                "give the path of a SQLite file");
  }
  const bool is_default = path.empty();
  if (is_default) path = project_folder() + "/history.db";
  if (!path_exists(path)) {
    if (if_absent == IfAbsent::refuse) {
      throw Error(fmt::format("there is no history at {}", path),
                  "make one with `hiwater run --save` or `hiwater import`, or name one with --db");
    }
    if (is_default) make_project_folder(project_folder());
    if (const std::size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0)
      make_folder(path.substr(0, slash));
  }
  return {open_sqlite(path), path};
}

template <class Work>
void Store::in_transaction(Work work) {
  database_->begin_writing();
  try {
    work();
    database_->execute("COMMIT");
  } catch (const Error&) {
    try {
      database_->execute("ROLLBACK");
    } catch (const Error&) {  // The database has rolled back by itself.
    }
    throw;
  }
}

Store::Store(std::unique_ptr<Database> database, std::string name,
             const std::vector<Migration>& migrations)
    : database_(std::move(database)), name_(std::move(name)) {
  const int newest = static_cast<int>(migrations.size());
  const auto version = [&] {
    const int found = database_->schema_version();
    if (found >= 0 && found <= newest) return found;
    throw Error(fmt::format("{}: the history uses schema {}, but this hiwater reads up to {}",
                            name_, found, newest),
                "upgrade hiwater, or choose another history with --db");
  };
  if (version() == newest) return;
  in_transaction([&] {
    // Asked again, since another process may have migrated while we waited.
    for (int step = version(); step < newest; ++step) {
      for (const char* statement : migrations[step]) database_->execute(statement);
    }
    database_->set_schema_version(newest);
  });
}

int Store::add(const std::vector<NewRecord>& records) {
  int added = 0;
  in_transaction([&] {
    for (const NewRecord& record : records) {
      added += database_->execute(
          "INSERT INTO records SELECT $1, $2, (SELECT coalesce(max(position), 0) + 1 FROM "
          "records), $3 "
          "WHERE NOT EXISTS (SELECT 1 FROM records WHERE id = $1 OR id = $2 OR origin = $2)",
          {digest_of(record.json), record.origin, record.json});
    }
  });
  return added;
}

void Store::add(const Record& record) {
  require_storable(record, name_);
  const std::string json = to_json(record);
  add({{json, digest_of(json)}});
}

std::vector<StoredRecord> Store::load() {
  std::vector<StoredRecord> all;
  database_->execute(
      "SELECT id, json FROM records ORDER BY position", {}, [&](const Database::Row& row) {
        const json::Document document(row[1], fmt::format("{}: record {:.12}", name_, row[0]));
        all.push_back({std::string(row[0]), read_record(document.root())});
      });
  return all;
}

void Store::remove(const std::vector<std::string>& ids) {
  in_transaction([&] {
    for (const std::string& id : ids) database_->execute("DELETE FROM records WHERE id = $1", {id});
  });
}

}  // namespace hiwater
