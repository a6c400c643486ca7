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

bool follows_on(GroupSpan groups, std::size_t at) {
  const auto state = [&](std::size_t own) {
    const auto& commit = groups[own].heading.commit;
    return commit && !commit->dirty ? std::string_view(commit->hash) : "";
  };
  return at > 0 && !state(at).empty() && state(at) == state(at - 1);
}

/// Cuts groups, between commits, into runs of about as many results as are worth a query.
std::vector<GroupSpan> in_parts(GroupSpan groups) {
  constexpr std::size_t results_a_part = 10'000;
  std::vector<GroupSpan> parts;
  while (!groups.empty()) {
    std::size_t count = 0;
    for (std::size_t results = 0;
         count < groups.size() && (results < results_a_part || follows_on(groups, count));
         ++count) {
      // A commit may have hundreds of records beside the first.
      const auto& commit = groups[count].heading.commit;
      results +=
          std::max<std::size_t>(groups[count].result_count, commit && !commit->dirty ? 200 : 10);
    }
    parts.push_back(groups.first(count));
    groups = groups.subspan(count);
  }
  return parts;
}

/// The place of each among the groups, by its id.
struct GroupPlaces {
  explicit GroupPlaces(GroupSpan groups) {
    for (const StoredRun& group : groups) {
      places.emplace(group.id, ids.size());
      ids.push_back(whole_number_in(group.id));
    }
  }

  std::unordered_map<std::string_view, std::size_t> places;
  std::vector<std::int64_t> ids;
};

/// The index's cases, each parsed when it is first needed.
class Cases {
 public:
  Cases(Database& tables, const Index::Wanted& wanted) : name_(tables.name()) {
    query(tables, "SELECT id, definition FROM hiwater_cases", [&](const Database::Row& row) {
      if (wanted) {
        const Result result = case_in(row[1], name_);
        if (std::ranges::none_of(result.metrics,
                                 [&](const Metric& metric) { return wanted(result, metric); }))
          return;
      }
      by_id_[whole_number_in(row[0])].definition = row[1];
    });
    constexpr std::size_t most_listed = 100;
    if (!wanted || by_id_.size() > most_listed) return;
    std::vector<std::int64_t> ids{-1};
    for (const auto& entry : by_id_) ids.push_back(entry.first);
    condition = fmt::format(" AND case_id IN ({})", sql_list(ids));
  }

  /// Null for one that is not wanted, or has been added meanwhile.
  const Result* find(std::int64_t id) {
    const auto entry = by_id_.find(id);
    if (entry == by_id_.end()) return nullptr;
    Entry& known = entry->second;
    if (!known.parsed) known.parsed = std::make_unique<Result>(case_in(known.definition, name_));
    return known.parsed.get();
  }

  std::string condition;  ///< For a query of figures.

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
  std::int64_t place;
  const Result* its_case;
  std::string numbers;
};

std::vector<FigureRow> figure_rows_of(Database& tables, GroupSpan groups, Cases& cases) {
  const GroupPlaces found(groups);
  std::vector<FigureRow> rows;
  query(
      tables,
      fmt::format("SELECT group_id, started, position, place, case_id, numbers FROM "
                  "hiwater_figures WHERE group_id IN ({}){}",
                  sql_list(found.ids), cases.condition),
      [&](const Database::Row& row) {
        if (const Result* its_case = cases.find(whole_number_in(row[4])))
          rows.push_back({found.places.at(row[0]), whole_number_in(row[1]), whole_number_in(row[2]),
                          whole_number_in(row[3]), its_case, std::string(row[5])});
      });
  std::ranges::sort(rows, {}, [](const FigureRow& row) {
    return std::tuple(row.group, row.started, row.position, row.place);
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
  query(*tables_,
        "SELECT id, record_id, has_figures, result_count, heading FROM hiwater_groups ORDER BY "
        "position",
        [&](const Database::Row& row) {
          store_.unless_damaged(row[1], [&](const std::string& place) {
            all.push_back({std::string(row[0]), read_record(json::Document(row[4], place).root()),
                           static_cast<std::size_t>(whole_number_in(row[3]))});
            if (row[2] == "0") without_figures_.emplace(row[0]);
          });
        });
  return all;
}

void Index::read_figures(const Groups& groups, const TakeRecord& take, const Wanted& wanted) {
  Cases cases(*tables_, wanted);
  const auto hand_on = [&](Record& record) {
    keep_wanted(record, wanted);
    take(record);
  };
  for (const auto part : in_parts(groups)) {
    const std::vector<FigureRow> rows = figure_rows_of(*tables_, part, cases);
    auto row = rows.begin();
    for (std::size_t at = 0; at < part.size(); ++at) {
      if (without_figures_.contains(part[at].id)) {
        for (Record& whole : records({part[at]})) hand_on(whole);
      }
      Record record = part[at].heading;
      while (row != rows.end() && row->group == at) {
        record.started_unix_time =
            row->started < 0 ? std::nullopt : std::optional(static_cast<double>(row->started));
        record.results.clear();
        for (const std::int64_t position = row->position;
             row != rows.end() && row->position == position; ++row)
          record.results.push_back(with_numbers(*row->its_case, row->numbers));
        hand_on(record);
      }
    }
  }
}

std::vector<Index::Member> Index::members_of(std::span<const StoredRun> groups,
                                             const char* condition) {
  const GroupPlaces found(groups);
  // One commit's records come in the order of their time, whichever group each is in.
  std::vector<std::size_t> states(groups.size());
  for (std::size_t at = 0; at < groups.size(); ++at)
    states[at] = follows_on(groups, at) ? states[at - 1] : at;
  std::vector<std::tuple<std::size_t, std::int64_t, std::int64_t, std::size_t>> rows;
  query(
      *tables_,
      fmt::format(
          "SELECT group_id, started, position, size FROM hiwater_members WHERE group_id IN ({}){}",
          sql_list(found.ids), condition),
      [&](const Database::Row& row) {
        rows.emplace_back(states[found.places.at(row[0])], whole_number_in(row[1]),
                          whole_number_in(row[2]), whole_number_in(row[3]));
      });
  std::ranges::sort(rows);
  std::vector<Member> members;
  members.reserve(rows.size());
  for (const auto& [group, started, position, size] : rows) members.push_back({position, size});
  return members;
}

void Index::read_members(const std::vector<Member>& members,
                         const std::function<void(std::vector<RecordText>)>& take) {
  constexpr std::size_t most_records = 500;
  constexpr std::size_t most_bytes = 2 * mib;
  for (auto member = members.begin(); member != members.end();) {
    std::vector<std::int64_t> positions;
    std::unordered_map<std::int64_t, std::size_t> places;
    for (std::size_t bytes = 0;
         member != members.end() && positions.size() < most_records && bytes < most_bytes;
         ++member) {
      places[member->position] = positions.size();
      positions.push_back(member->position);
      bytes += member->size;
    }
    std::vector<RecordText> texts = persistently([&] { return store_.texts_at(positions); });
    std::ranges::sort(texts, {}, [&](const RecordText& text) { return places[text.position]; });
    take(std::move(texts));
  }
}

void Index::read_texts(const Groups& groups,
                       const std::function<void(std::vector<RecordText>)>& take) {
  for (const auto part : in_parts(groups)) read_members(members_of(part, ""), take);
}

void Index::read_detailed_texts(const Groups& groups, std::size_t most,
                                const std::function<void(std::vector<RecordText>)>& take) {
  std::vector<Member> last;
  for (auto parts = in_parts(groups); !parts.empty() && last.size() < most; parts.pop_back()) {
    const std::vector<Member> own = members_of(parts.back(), " AND has_details = 1");
    last.insert(last.begin(),
                own.end() - static_cast<std::ptrdiff_t>(std::min(own.size(), most - last.size())),
                own.end());
  }
  read_members(last, take);
}

std::vector<Record> Index::records(const Groups& groups) {
  std::vector<Record> all;
  read_texts(groups, [&](const std::vector<RecordText>& texts) {
    for (const RecordText& text : texts) {
      if (auto record = store_.record_in(text)) all.push_back(std::move(*record));
    }
  });
  return all;
}

}  // namespace hiwater
