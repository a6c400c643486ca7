#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "history/database.hpp"
#include "record/record.hpp"

namespace hiwater {

struct NewRecord {
  std::string json;
  /// A digest of what the record's file said, before anything was filled in from this machine or
  /// from git. It is how a second import is known, on whatever commit it happens.
  std::string origin;
};

struct StoredRecord {
  std::string id;
  Record record;
};

/// The statements that lead to each version of the schema. Released ones are never edited.
using Migration = std::vector<const char*>;
const std::vector<Migration>& schema_migrations();

/// The history. A record is stored whole, as its JSON, so nothing is lost on the way in or out.
class Store {
 public:
  enum class IfAbsent { create, refuse };

  /// `location` is what `--db` gave. Without it: HIWATER_DB, or else the project's own.
  static Store open(const std::optional<std::string>& location, IfAbsent if_absent);

  Store(std::unique_ptr<Database> database, std::string name,
        const std::vector<Migration>& migrations = schema_migrations());

  const std::string& name() const { return name_; }

  /// All of them or none. Returns how many were new.
  int add(const std::vector<NewRecord>& records);
  void add(const Record& record);

  /// In the order in which they were added.
  std::vector<StoredRecord> load();

  void remove(const std::vector<std::string>& ids);

 private:
  template <class Work>
  void in_transaction(Work work);

  std::unique_ptr<Database> database_;
  std::string name_;
};

}  // namespace hiwater
