#pragma once

// The history: a database of records, in SQLite or PostgreSQL. The table hiwater_records has one
// row per record, which holds the record's JSON in two parts: the *heading* (everything but the
// results: date, machine, commit, environment) and the list of results. Storing JSON loses nothing
// on import or export. Queries by commit or series use `Index`, which is derived from this table.
//
// Each row has three unique keys:
//   id        A digest of the record as first stored. Users name a run by a prefix of its id.
//   origin    A digest of the record before its commit, machine and date were filled in.
//   position  A sequence number: one more than the highest in the table.
// A record whose id or origin is already stored is skipped, so `add` is idempotent and is safe to
// retry after a lost connection. Each write is one transaction, and writers are serialised.
//
// Example: a dated file that names no commit is imported at commit A, and gets position 7. Imported
// again at commit B, it has another id but the same origin, so nothing is added.

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/database.hpp"
#include "history/record_spool.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Summary of a stored record, or of a group of records in the `Index`, without the results.
struct StoredRun {
  std::string id;
  Record heading;
  std::size_t result_count = 0;
};

/// Migration N is the SQL that takes the schema from version N to N + 1. Never edit a released one.
using Migration = std::vector<const char*>;
const std::vector<Migration>& schema_migrations();

class Store {
 public:
  enum class IfAbsent { create, refuse };

  /// `location` is a SQLite path or a PostgreSQL address. The default is $HIWATER_DB, or else
  /// history.db in `project_folder()`.
  static Store open(const std::optional<std::string>& location, IfAbsent if_absent);

  static std::string address_of(const std::optional<std::string>& location);

  /// Applies any pending migrations. Throws if the schema is newer than this release knows.
  explicit Store(std::unique_ptr<Database> database,
                 const std::vector<Migration>& migrations = schema_migrations());

  const std::string& name() const { return database_->name(); }

  /// Throws if the history is read-only, so that a caller can fail before doing slow work.
  void require_writable() { database_->require_writable(); }

  /// After this call, a damaged record is reported to `on_error` and skipped. By default it throws.
  void skip_damaged_records(std::function<void(const Error&)> on_error);

  /// Adds all the records in one transaction, skipping duplicates. Returns how many were new.
  int add(RecordSpool& records);
  void add(const Record& record);

  /// One entry per record, in insertion order.
  std::vector<StoredRun> runs();

  /// The records at `positions`, in position order. Deleted records are omitted.
  std::vector<RecordText> texts_at(const std::vector<std::int64_t>& positions);
  /// The next batch of records after `position`, in position order. Empty at the end.
  std::vector<RecordText> texts_after(std::int64_t position);

  /// Parses a stored record. Returns nullopt if the record is damaged and is being skipped.
  std::optional<Record> parse_record(const RecordText& text) const;

  /// Calls `read` with the location of record `id`, for use in error messages. If `read` throws,
  /// the record counts as damaged: see `skip_damaged_records`. Returns whether `read` succeeded.
  bool try_read_record(std::string_view id,
                       const std::function<void(const std::string&)>& read) const;

  /// Overwrites the stored records that have the same id and position. A record keeps its old
  /// origin if its new origin is already in the table.
  void replace(const std::vector<RecordText>& records);
  void remove(const std::vector<std::string>& ids);

  Database& database() { return *database_; }

 private:
  /// The ids and origins of the stored rows that match any of `digests`.
  std::set<std::string> stored_digests_among(const std::vector<std::string>& digests);
  std::vector<RecordText> texts_where(const std::string& condition, std::size_t limit);
  void insert(std::vector<RecordText> records);

  std::unique_ptr<Database> database_;
  std::function<void(const Error&)> on_damage_;
};

}  // namespace hiwater
