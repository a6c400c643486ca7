#include "history/index/upkeep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>
#include <utility>

#include "history/index/figure_rows.hpp"
#include "history/transaction.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

// index.hpp describes these tables. Other releases share them, so to change one, rename them all.
constexpr std::array index_schema{
    "CREATE TABLE hiwater_groups (id BIGINT PRIMARY KEY, position BIGINT NOT NULL, "
    "record_id TEXT NOT NULL, has_figures INTEGER NOT NULL, result_count BIGINT NOT NULL, "
    "heading TEXT NOT NULL)",
    "CREATE TABLE hiwater_cases (id BIGINT PRIMARY KEY, definition TEXT NOT NULL)",
    "CREATE TABLE hiwater_figures (group_id BIGINT NOT NULL, case_id BIGINT NOT NULL, "
    "position BIGINT NOT NULL, started BIGINT NOT NULL, place BIGINT NOT NULL, "
    "numbers TEXT NOT NULL)",
    "CREATE INDEX hiwater_figures_by_group ON hiwater_figures (group_id, case_id)",
    "CREATE TABLE hiwater_members (position BIGINT PRIMARY KEY, record_id TEXT NOT NULL, "
    "group_id BIGINT NOT NULL, started BIGINT NOT NULL, size BIGINT NOT NULL, "
    "has_details INTEGER NOT NULL)",
    "CREATE INDEX hiwater_members_by_group ON hiwater_members (group_id)"};

/// A cheap test of whether two tables list the same records. A position is reused only after the
/// last record was deleted, which changes the last id.
struct TableFingerprint {
  std::int64_t count = 0;
  std::int64_t last_position = 0;
  std::string last_id;

  bool operator==(const TableFingerprint&) const = default;
};

TableFingerprint fingerprint_of(Database& database, std::string_view table, std::string_view id,
                                const std::string& condition = "") {
  TableFingerprint fingerprint;
  database.execute(
      fmt::format("SELECT (SELECT count(*) FROM {0} {2}), position, {1} FROM {0} {2} ORDER BY "
                  "position DESC LIMIT 1",
                  table, id, condition),
      {}, [&](const Database::Row& row) {
        fingerprint = {integer_cell(row[0]), integer_cell(row[1]), std::string(row[2])};
      });
  return fingerprint;
}

class Indexer {
 public:
  Indexer(Store& store, Database& tables) : store_(store), tables_(tables) {}

  bool is_up_to_date() {
    return tables_.has_table("hiwater_members") &&
           index_fingerprint() == fingerprint_of(store_.database(), "hiwater_records", "id");
  }

  /// Must be called inside a transaction. Returns whether more records may remain.
  bool index_next_batches() {
    constexpr int batches_per_transaction = 20;
    if (!tables_.has_table("hiwater_members")) {
      for (const char* statement : index_schema) tables_.execute(statement);
    }
    const TableFingerprint fingerprint = index_fingerprint();
    if (fingerprint !=
        fingerprint_of(store_.database(), "hiwater_records", "id",
                       fmt::format("WHERE position <= {}", fingerprint.last_position)))
      drop_deleted_records(fingerprint.last_position);
    std::int64_t last_position = fingerprint.last_position;
    for (int batch = 0; batch < batches_per_transaction; ++batch) {
      const std::vector<RecordText> texts = store_.texts_after(last_position);
      if (texts.empty()) return false;
      add(texts);
      last_position = texts.back().position;
    }
    return true;
  }

 private:
  TableFingerprint index_fingerprint() {
    return fingerprint_of(tables_, "hiwater_members", "record_id");
  }

  /// Drops each group that has lost a record, then indexes the records missing up to
  /// `last_position`.
  void drop_deleted_records(std::int64_t last_position) {
    std::map<std::int64_t, std::string> ids;
    store_.database().execute(
        fmt::format("SELECT position, id FROM hiwater_records WHERE position <= {}", last_position),
        {}, [&](const Database::Row& row) { ids.emplace(integer_cell(row[0]), row[1]); });
    std::set<std::int64_t> stale_groups;
    tables_.execute("SELECT position, record_id, group_id FROM hiwater_members", {},
                    [&](const Database::Row& row) {
                      const auto record = ids.find(integer_cell(row[0]));
                      if (record == ids.end() || record->second != row[1])
                        stale_groups.insert(integer_cell(row[2]));
                    });
    if (!stale_groups.empty()) {
      for (const char* rows : {"hiwater_figures WHERE group_id", "hiwater_members WHERE group_id",
                               "hiwater_groups WHERE id"})
        tables_.execute(fmt::format("DELETE FROM {} IN ({})", rows, sql_list(stale_groups)));
    }
    tables_.execute("SELECT position FROM hiwater_members", {},
                    [&](const Database::Row& row) { ids.erase(integer_cell(row[0])); });
    constexpr std::size_t records_per_batch = 100;
    while (!ids.empty()) {
      std::vector<std::int64_t> positions;
      while (!ids.empty() && positions.size() < records_per_batch)
        positions.push_back(ids.extract(ids.begin()).key());
      add(store_.texts_at(positions));
    }
  }

  void add(const std::vector<RecordText>& texts) {
    for (const RecordText& text : texts) add(text);
    tables_.insert("hiwater_groups", 6, std::exchange(groups_, {}));
    insert_figures(std::exchange(figures_, {}));
    tables_.insert("hiwater_members", 6, std::exchange(members_, {}));
    groups_in_batch_.clear();
  }

  /// One case of one record.
  struct CaseFigures {
    std::int64_t group = 0;
    std::int64_t case_id = 0;
    std::int64_t position = 0;
    std::int64_t started = 0;
    std::int64_t result_index = 0;
    std::string definition;
    std::string numbers;
  };

  /// Ids are hashes. Sorting by them lets the database fill one page of its B-trees at a time.
  void insert_figures(std::vector<CaseFigures> rows) {
    std::ranges::sort(rows, {},
                      [](const CaseFigures& row) { return std::pair(row.group, row.case_id); });
    std::unordered_set<std::int64_t> known_cases(rows.size());
    std::vector<std::string> cases;
    std::vector<std::string> figures;
    figures.reserve(6 * rows.size());
    for (CaseFigures& row : rows) {
      if (known_cases.insert(row.case_id).second) {
        cases.push_back(std::to_string(row.case_id));
        cases.push_back(std::move(row.definition));
      }
      for (const std::int64_t number :
           {row.group, row.case_id, row.position, row.started, row.result_index})
        figures.push_back(std::to_string(number));
      figures.push_back(std::move(row.numbers));
    }
    tables_.insert("hiwater_cases", 2, cases);
    tables_.insert("hiwater_figures", 6, figures);
  }

  void add(const RecordText& text) {
    Member member{hash_key(text.id)};
    const std::size_t figures_before = figures_.size();
    bool has_figures = true;
    try {
      member = add_figures(text);
    } catch (const Error&) {
      // Index the record without figures. A query that reaches it parses the record and reports the
      // damage; a later release may even be able to read it.
      figures_.resize(figures_before);
      has_figures = false;
    }
    const std::string position = std::to_string(text.position);
    if (groups_in_batch_.insert(member.group).second)
      groups_.insert(groups_.end(),
                     {std::to_string(member.group), position, text.id, has_figures ? "1" : "0",
                      std::to_string(text.result_count), text.heading});
    members_.insert(
        members_.end(),
        {position, text.id, std::to_string(member.group), std::to_string(member.started),
         std::to_string(text.results.size()), member.has_details ? "1" : "0"});
  }

  struct Member {
    std::int64_t group = 0;
    std::int64_t started = -1;
    bool has_details = false;
  };

  Member add_figures(const RecordText& text) {
    Record heading = read_record(json::Document(text.heading, "").root());
    Member member{.started = static_cast<std::int64_t>(
                      std::exchange(heading.started_unix_time, {}).value_or(-1))};
    // Only a clean commit's records can be grouped: they merge into one point in any order.
    member.group =
        hash_key(heading.commit && !heading.commit->dirty ? heading_json(heading) : text.id);
    const json::Document results(text.results, "");
    std::int64_t result_index = 0;
    const auto add_case = [&](const Result& result) {
      std::string numbers = encode_numbers(result);
      if (numbers.empty()) return;
      std::string definition = encode_case(result);
      figures_.push_back({member.group, hash_key(definition), text.position, member.started,
                          result_index++, std::move(definition), std::move(numbers)});
    };
    for (const json::Node& node : results.root().items()) {
      member.has_details =
          member.has_details || node.find("timeline") || node.find("leaks") || node.find("why");
      Result result = read_bare_result(node);
      result.phases = read_phases(node);
      add_case(result);
      for (const Result& phase : cases_of_phases(result)) add_case(phase);
    }
    return member;
  }

  Store& store_;
  Database& tables_;
  // The current batch's pending rows. Those of strings are row-major cells.
  std::vector<std::string> groups_;
  std::vector<std::string> members_;
  std::vector<CaseFigures> figures_;
  std::unordered_set<std::int64_t> groups_in_batch_;
};

}  // namespace

void update_index(Store& store, Database& tables) {
  if (with_retries([&] { return Indexer(store, tables).is_up_to_date(); })) return;
  for (bool has_more = true; has_more;)
    in_transaction(tables, [&] { has_more = Indexer(store, tables).index_next_batches(); });
}

bool try_to_update_index(Store& store) try {
  update_index(store, store.database());
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace hiwater
