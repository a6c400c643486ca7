#pragma once

// The index lets a query read only the commits and series that it needs, without parsing every
// record. Its tables are derived from hiwater_records, and can always be rebuilt (see upkeep.hpp):
//   hiwater_groups   One row per *group*: the records of one clean commit whose headings differ
//                    only in start time. Any other record (dirty, no commit, damaged) is alone.
//   hiwater_members  One row per record: its group, start time and size.
//   hiwater_cases    One row per *case*: a result's name, parameters, devices and metric names.
//   hiwater_figures  One row per result or phase: its group, its case and its encoded numbers.
// Every record is in exactly one group. A caller lists the groups, sorts and filters them by their
// headings, and then reads the figures or the records of the chosen groups.
//
// Example: 100 commits, each run 3 times on one machine with 50 benchmarks, make 100 groups, 300
// members, 50 cases and 15,000 figure rows. One benchmark's series reads 300 of those rows.

#include <functional>
#include <span>
#include <unordered_set>

#include "history/store.hpp"

namespace hiwater {

class Index {
 public:
  using Groups = std::vector<StoredRun>;
  using TakeRecord = std::function<void(const Record&)>;
  using Wanted = std::function<bool(const Result&, const Metric&)>;

  /// Brings the index up to date. If that fails, as in a read-only history, builds a temporary one.
  explicit Index(Store& store);

  /// All groups, in insertion order. Each has the heading and result count of its first record.
  Groups groups();

  /// Delivers the records of `groups` in order, reduced to the known figures that `wanted` accepts.
  void read_figures(const Groups& groups, const TakeRecord& take, const Wanted& wanted = {});

  /// Delivers the full stored text of the records of `groups`, in order and in batches.
  void read_texts(const Groups& groups, const std::function<void(std::vector<RecordText>)>& take);
  /// Like `read_texts`, but only the last `limit` records that have a timeline, trace or profile.
  void read_detailed_texts(const Groups& groups, std::size_t limit,
                           const std::function<void(std::vector<RecordText>)>& take);

  std::vector<Record> records(const Groups& groups);

 private:
  struct Member {
    std::int64_t position;
    std::size_t size;
  };

  std::vector<Member> members_of(std::span<const StoredRun> groups, const char* condition);
  void read_members(const std::vector<Member>& members,
                    const std::function<void(std::vector<RecordText>)>& take);

  Store& store_;
  std::unique_ptr<Database> temporary_;
  Database* tables_;                                 // The store's database, or `temporary_`.
  std::unordered_set<std::string> without_figures_;  // Groups whose record failed to parse.
};

}  // namespace hiwater
