#include "history/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "history/project_folder.hpp"
#include "history/transaction.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {

const std::vector<Migration>& schema_migrations() {
  static const std::vector<Migration> all{
      {"CREATE TABLE hiwater_records (id TEXT PRIMARY KEY, origin TEXT NOT NULL UNIQUE, "
       "position BIGINT NOT NULL UNIQUE, result_count BIGINT NOT NULL, heading TEXT NOT NULL, "
       "results TEXT NOT NULL)"},
  };
  return all;
}

namespace {

// Limits on one batch of records written to, or read from, the database.
constexpr std::size_t batch_records = 500;
constexpr std::size_t batch_bytes = 2 * mib;

/// Accepts a URL, or libpq's keyword form, "host=db dbname=perf", unless a file has that name.
bool is_postgresql_address(const std::string& address) {
  if (address.starts_with("postgresql://") || address.starts_with("postgres://")) return true;
  const std::string_view key = trim(std::string_view(address).substr(0, address.find('=')));
  const std::array keys{"host", "hostaddr", "port",    "dbname",
                        "user", "password", "service", "sslmode"};
  return key != address && std::ranges::find(keys, key) != keys.end() && !path_exists(address);
}

Error no_history_at(const std::string& name) {
  return Error(fmt::format("there is no history at {}", name),
               fmt::format("make one with {} or {}, or name one with {}", vocabulary().store_a_run,
                           vocabulary().store_files, vocabulary().database));
}

}  // namespace

std::string Store::address_of(const std::optional<std::string>& location) {
  const std::string given = location.value_or(environment_variable("HIWATER_DB").value_or(""));
  return given.empty() ? project_folder() + "/history.db" : given;
}

Store Store::open(const std::optional<std::string>& location, IfAbsent if_absent) {
  const std::string path = address_of(location);
  if (is_postgresql_address(path)) {
    std::unique_ptr<Database> server = open_postgresql(path);
    if (if_absent == IfAbsent::refuse &&
        with_retries([&] { return server->schema_version(); }) == 0)
      throw no_history_at(server->name());
    return Store(std::move(server));
  }
  // The message omits the address, which may contain a password.
  if (path.find("://") != std::string::npos || path.find("password=") != std::string::npos)
    throw Error("the history's address is of an unknown kind",
                "give the path of a file, or postgresql://USER@HOST/DATABASE");

  if (!path_exists(path)) {
    if (if_absent == IfAbsent::refuse) throw no_history_at(path);
    if (path == address_of("")) make_project_folder();
    if (const std::size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0)
      make_folder(path.substr(0, slash));
  }
  return Store(open_sqlite(path));
}

Store::Store(std::unique_ptr<Database> database, const std::vector<Migration>& migrations)
    : database_(std::move(database)) {
  const int latest_version = static_cast<int>(migrations.size());
  const auto version = [&] {
    const int found = database_->schema_version();
    if (found >= 0 && found <= latest_version) return found;
    throw Error(
        fmt::format("{}: the history uses schema {}, but this hiwater reads up to {}", name(),
                    found, latest_version),
        fmt::format("upgrade hiwater, or choose another history with {}", vocabulary().database));
  };
  if (with_retries(version) == latest_version) return;
  in_transaction(*database_, [&] {
    // Read the version again: another process may have migrated while we waited for the lock.
    for (int step = version(); step < latest_version; ++step) {
      for (const char* statement : migrations[step]) database_->execute(statement);
    }
    database_->set_schema_version(latest_version);
  });
}

void Store::skip_damaged_records(std::function<void(const Error&)> on_error) {
  on_damage_ = std::move(on_error);
}

bool Store::try_read_record(std::string_view id,
                            const std::function<void(const std::string&)>& read) const try {
  read(fmt::format("{}: record {:.12}", name(), id));
  return true;
} catch (const Error& error) {
  const Error damage(error.what(),
                     fmt::format("the record is damaged; `hiwater forget {:.12}` deletes it", id));
  if (!on_damage_) throw Error(damage);
  on_damage_(damage);
  return false;
}

std::set<std::string> Store::stored_digests_among(const std::vector<std::string>& digests) {
  std::set<std::string> known;
  database_->execute(
      fmt::format("SELECT id, origin FROM hiwater_records WHERE id IN ('{0}') OR origin IN ('{0}')",
                  join(digests, "','")),
      {}, [&](const Database::Row& row) {
        known.insert({std::string(row[0]), std::string(row[1])});
      });
  return known;
}

void Store::insert(std::vector<RecordText> records) {
  std::vector<std::string> cells;
  for (RecordText& record : records) {
    cells.insert(cells.end(), {record.id, record.origin, std::to_string(record.position),
                               std::to_string(record.result_count), record.heading});
    cells.push_back(std::move(record.results));
  }
  database_->insert("hiwater_records", 6, cells);
}

int Store::add(RecordSpool& records) {
  int added = 0;
  in_transaction(*database_, [&] {
    added = 0;
    std::int64_t last_position = 0;
    database_->execute("SELECT max(position) FROM hiwater_records", {},
                       [&](const Database::Row& row) { last_position = integer_cell(row[0]); });
    records.read_batches(batch_records, batch_bytes, [&](std::vector<RecordText> batch) {
      std::vector<std::string> digests;
      for (const RecordText& record : batch)
        digests.insert(digests.end(), {record.id, record.origin});
      std::set<std::string> known = stored_digests_among(digests);
      std::vector<RecordText> new_records;
      for (RecordText& record : batch) {
        if (known.contains(record.id) || known.contains(record.origin)) continue;
        known.insert({record.id, record.origin});
        record.position = last_position + ++added;
        new_records.push_back(std::move(record));
      }
      insert(std::move(new_records));
    });
  });
  return added;
}

void Store::add(const Record& record) {
  require_storable(record, name());
  RecordSpool one;
  one.add(serialise_record(record));
  add(one);
}

void Store::replace(const std::vector<RecordText>& records) {
  if (records.empty()) return;
  in_transaction(*database_, [&] {
    std::vector<std::int64_t> positions;
    std::vector<std::string> digests;
    for (const RecordText& record : records) {
      positions.push_back(record.position);
      digests.push_back(record.origin);
    }
    std::set<std::string> known = stored_digests_among(digests);
    std::map<std::string, std::string> origins;
    database_->execute(fmt::format("SELECT id, origin FROM hiwater_records WHERE position IN ({})",
                                   sql_list(positions)),
                       {}, [&](const Database::Row& row) { origins.emplace(row[0], row[1]); });
    std::vector<RecordText> kept;
    positions.clear();
    for (const RecordText& record : records) {
      const auto old = origins.find(record.id);
      if (old == origins.end()) continue;
      positions.push_back(record.position);
      kept.push_back(record);
      if (!known.insert(record.origin).second) kept.back().origin = old->second;
    }
    if (kept.empty()) return;
    database_->execute(
        fmt::format("DELETE FROM hiwater_records WHERE position IN ({})", sql_list(positions)));
    insert(std::move(kept));
  });
}

std::vector<RecordText> Store::texts_where(const std::string& condition, std::size_t limit) {
  std::vector<RecordText> texts;
  database_->execute(
      fmt::format("SELECT id, origin, heading, results, result_count, position FROM "
                  "hiwater_records WHERE {} ORDER BY position LIMIT {}",
                  condition, limit),
      {}, [&](const Database::Row& row) {
        texts.push_back({std::string(row[0]), std::string(row[1]), std::string(row[2]),
                         std::string(row[3]), static_cast<std::size_t>(integer_cell(row[4])),
                         integer_cell(row[5])});
      });
  return texts;
}

std::vector<RecordText> Store::texts_at(const std::vector<std::int64_t>& positions) {
  if (positions.empty()) return {};
  return texts_where(fmt::format("position IN ({})", sql_list(positions)), positions.size());
}

std::vector<RecordText> Store::texts_after(std::int64_t position) {
  // Limit the batch by result count, a proxy for size that is known without reading the records.
  constexpr std::int64_t max_results = 2000;
  std::size_t count = 0;
  std::int64_t results = 0;
  const std::string condition = fmt::format("position > {}", position);
  database_->execute(
      fmt::format("SELECT result_count FROM hiwater_records WHERE {} ORDER BY position LIMIT {}",
                  condition, batch_records),
      {}, [&](const Database::Row& row) {
        count += results < max_results ? 1 : 0;
        results += integer_cell(row[0]);
      });
  return texts_where(condition, count);
}

std::optional<Record> Store::parse_record(const RecordText& text) const {
  std::optional<Record> record;
  try_read_record(text.id, [&](const std::string& location) {
    Record heading = read_record(json::Document(text.heading, location).root());
    heading.results = read_results(json::Document(text.results, location).root());
    record = std::move(heading);
  });
  return record;
}

std::vector<StoredRun> Store::runs() {
  std::vector<StoredRun> all;
  query(*database_, "SELECT id, heading, result_count FROM hiwater_records ORDER BY position",
        [&](const Database::Row& row) {
          StoredRun& run = all.emplace_back(
              StoredRun{std::string(row[0]), {}, static_cast<std::size_t>(integer_cell(row[2]))});
          try_read_record(run.id, [&](const std::string& location) {
            run.heading = read_record(json::Document(row[1], location).root());
          });
        });
  return all;
}

void Store::remove(const std::vector<std::string>& ids) {
  in_transaction(*database_, [&] {
    for (std::size_t first = 0; first < ids.size(); first += batch_records) {
      std::vector<std::string_view> values;
      std::vector<std::string> placeholders;
      for (std::size_t at = first; at < std::min(first + batch_records, ids.size()); ++at) {
        values.emplace_back(ids[at]);
        placeholders.push_back(fmt::format("${}", values.size()));
      }
      database_->execute(
          fmt::format("DELETE FROM hiwater_records WHERE id IN ({})", join(placeholders, ",")),
          values);
    }
  });
}

}  // namespace hiwater
