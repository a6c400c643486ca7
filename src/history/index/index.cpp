#include "history/index/index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "history/index/figure_rows.hpp"
#include "history/index/upkeep.hpp"
#include "history/transaction.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

using GroupSpan = std::span<const StoredRun>;

/// Whether group `at` has the same clean commit as the group before it.
bool continues_commit(GroupSpan groups, std::size_t at) {
  const auto clean_hash = [&](std::size_t index) {
    const auto& commit = groups[index].heading.commit;
    return commit && !commit->dirty ? std::string_view(commit->hash) : "";
  };
  return at > 0 && !clean_hash(at).empty() && clean_hash(at) == clean_hash(at - 1);
}

/// Splits groups into batches of about 10,000 results, one query each. Never splits a commit.
std::vector<GroupSpan> split_into_batches(GroupSpan groups) {
  constexpr std::size_t results_per_batch = 10'000;
  std::vector<GroupSpan> batches;
  while (!groups.empty()) {
    std::size_t count = 0;
    for (std::size_t results = 0;
         count < groups.size() && (results < results_per_batch || continues_commit(groups, count));
         ++count) {
      // `result_count` covers only the group's first record, and a commit may have hundreds more.
      const auto& commit = groups[count].heading.commit;
      results +=
          std::max<std::size_t>(groups[count].result_count, commit && !commit->dirty ? 200 : 10);
    }
    batches.push_back(groups.first(count));
    groups = groups.subspan(count);
  }
  return batches;
}

/// The groups' numeric ids, and a map from each id to the group's index in the span.
struct GroupLookup {
  explicit GroupLookup(GroupSpan groups) {
    for (const StoredRun& group : groups) {
      index_by_id.emplace(group.id, ids.size());
      ids.push_back(integer_cell(group.id));
    }
  }

  std::unordered_map<std::string_view, std::size_t> index_by_id;
  std::vector<std::int64_t> ids;
};

/// The wanted rows of hiwater_cases, each parsed on first use.
class CaseCache {
 public:
  CaseCache(Database& tables, const Index::Wanted& wanted) : name_(tables.name()) {
    query(tables, "SELECT id, definition FROM hiwater_cases", [&](const Database::Row& row) {
      if (wanted) {
        const Result result = decode_case(row[1], name_);
        if (std::ranges::none_of(result.metrics,
                                 [&](const Metric& metric) { return wanted(result, metric); }))
          return;
      }
      by_id_[integer_cell(row[0])].definition = row[1];
    });
    constexpr std::size_t max_ids_in_query = 100;
    if (!wanted || by_id_.size() > max_ids_in_query) return;
    std::vector<std::int64_t> ids{-1};
    for (const auto& entry : by_id_) ids.push_back(entry.first);
    condition = fmt::format(" AND case_id IN ({})", sql_list(ids));
  }

  /// Null if the case is not wanted, or was added after this cache was loaded.
  const Result* find(std::int64_t id) {
    const auto entry = by_id_.find(id);
    if (entry == by_id_.end()) return nullptr;
    Entry& known = entry->second;
    if (!known.parsed)
      known.parsed = std::make_unique<Result>(decode_case(known.definition, name_));
    return known.parsed.get();
  }

  std::string condition;  ///< SQL that limits a query of hiwater_figures to these cases, or "".

 private:
  struct Entry {
    std::string definition;
    std::unique_ptr<Result> parsed;
  };

  std::string name_;
  std::unordered_map<std::int64_t, Entry> by_id_;
};

struct FigureRow {
  std::size_t group;
  std::int64_t started;
  std::int64_t position;
  std::int64_t result_index;
  const Result* definition;
  std::string numbers;
};

std::vector<FigureRow> figure_rows_of(Database& tables, GroupSpan groups, CaseCache& cases) {
  const GroupLookup lookup(groups);
  std::vector<FigureRow> rows;
  query(
      tables,
      fmt::format("SELECT group_id, started, position, place, case_id, numbers FROM "
                  "hiwater_figures WHERE group_id IN ({}){}",
                  sql_list(lookup.ids), cases.condition),
      [&](const Database::Row& row) {
        if (const Result* definition = cases.find(integer_cell(row[4])))
          rows.push_back({lookup.index_by_id.at(row[0]), integer_cell(row[1]), integer_cell(row[2]),
                          integer_cell(row[3]), definition, std::string(row[5])});
      });
  std::ranges::sort(rows, {}, [](const FigureRow& row) {
    return std::tuple(row.group, row.started, row.position, row.result_index);
  });
  return rows;
}

void keep_wanted(Record& record, const Index::Wanted& wanted) {
  if (!wanted) return;
  for (Result& result : record.results)
    std::erase_if(result.metrics, [&](const Metric& metric) { return !wanted(result, metric); });
}

}  // namespace

Index::Index(Store& store) : store_(store), tables_(&store.database()) {
  if (try_to_update_index(store)) return;
  temporary_ = open_temporary_sqlite();
  tables_ = temporary_.get();
  update_index(store, *tables_);
}

Index::Groups Index::groups() {
  Groups all;
  query(
      *tables_,
      "SELECT id, record_id, has_figures, result_count, heading FROM hiwater_groups ORDER BY "
      "position",
      [&](const Database::Row& row) {
        store_.try_read_record(row[1], [&](const std::string& location) {
          all.push_back({std::string(row[0]), read_record(json::Document(row[4], location).root()),
                         static_cast<std::size_t>(integer_cell(row[3]))});
          if (row[2] == "0") without_figures_.emplace(row[0]);
        });
      });
  return all;
}

void Index::read_figures(const Groups& groups, const TakeRecord& take, const Wanted& wanted) {
  CaseCache cases(*tables_, wanted);
  const auto deliver = [&](Record& record) {
    keep_wanted(record, wanted);
    take(record);
  };
  for (const auto batch : split_into_batches(groups)) {
    const std::vector<FigureRow> rows = figure_rows_of(*tables_, batch, cases);
    auto row = rows.begin();
    for (std::size_t at = 0; at < batch.size(); ++at) {
      if (without_figures_.contains(batch[at].id)) {
        for (Record& whole : records({batch[at]})) deliver(whole);
      }
      Record record = batch[at].heading;
      while (row != rows.end() && row->group == at) {
        record.started_unix_time =
            row->started < 0 ? std::nullopt : std::optional(static_cast<double>(row->started));
        record.results.clear();
        for (const std::int64_t position = row->position;
             row != rows.end() && row->position == position; ++row)
          record.results.push_back(decode_result(*row->definition, row->numbers));
        deliver(record);
      }
    }
  }
}

std::vector<Index::Member> Index::members_of(std::span<const StoredRun> groups,
                                             const char* condition) {
  const GroupLookup lookup(groups);
  // The records of one commit are sorted by start time, even across groups.
  std::vector<std::size_t> first_group_of_commit(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at)
    first_group_of_commit[at] = continues_commit(groups, at) ? first_group_of_commit[at - 1] : at;
  std::vector<std::tuple<std::size_t, std::int64_t, std::int64_t, std::size_t>> rows;
  query(
      *tables_,
      fmt::format(
          "SELECT group_id, started, position, size FROM hiwater_members WHERE group_id IN ({}){}",
          sql_list(lookup.ids), condition),
      [&](const Database::Row& row) {
        rows.emplace_back(first_group_of_commit[lookup.index_by_id.at(row[0])],
                          integer_cell(row[1]), integer_cell(row[2]), integer_cell(row[3]));
      });
  std::ranges::sort(rows);
  std::vector<Member> members;
  members.reserve(rows.size());
  for (const auto& [group, started, position, size] : rows) members.push_back({position, size});
  return members;
}

void Index::read_members(const std::vector<Member>& members,
                         const std::function<void(std::vector<RecordText>)>& take) {
  constexpr std::size_t max_records = 500;
  constexpr std::size_t max_bytes = 2 * mib;
  for (auto member = members.begin(); member != members.end();) {
    std::vector<std::int64_t> positions;
    std::unordered_map<std::int64_t, std::size_t> order_by_position;
    for (std::size_t bytes = 0;
         member != members.end() && positions.size() < max_records && bytes < max_bytes; ++member) {
      order_by_position[member->position] = positions.size();
      positions.push_back(member->position);
      bytes += member->size;
    }
    std::vector<RecordText> texts = with_retries([&] { return store_.texts_at(positions); });
    std::ranges::sort(texts, {},
                      [&](const RecordText& text) { return order_by_position[text.position]; });
    take(std::move(texts));
  }
}

void Index::read_texts(const Groups& groups,
                       const std::function<void(std::vector<RecordText>)>& take) {
  for (const auto batch : split_into_batches(groups)) read_members(members_of(batch, ""), take);
}

void Index::read_detailed_texts(const Groups& groups, std::size_t limit,
                                const std::function<void(std::vector<RecordText>)>& take) {
  std::vector<Member> last;
  for (auto batches = split_into_batches(groups); !batches.empty() && last.size() < limit;
       batches.pop_back()) {
    const std::vector<Member> members = members_of(batches.back(), " AND has_details = 1");
    last.insert(
        last.begin(),
        members.end() - static_cast<std::ptrdiff_t>(std::min(members.size(), limit - last.size())),
        members.end());
  }
  read_members(last, take);
}

std::vector<Record> Index::records(const Groups& groups) {
  std::vector<Record> all;
  read_texts(groups, [&](const std::vector<RecordText>& texts) {
    for (const RecordText& text : texts) {
      if (auto record = store_.parse_record(text)) all.push_back(std::move(*record));
    }
  });
  return all;
}

}  // namespace hiwater
