#pragma once

#include "record/profiles/profile.hpp"

namespace hiwater {

/// Adds up the profiles of a job's ranks, each at its own peak, and keeps each row's value by rank.
/// Rows are matched by the user's line and its callers, since the frames below that line vary.
class RankProfiles {
 public:
  explicit RankProfiles(int rank_count) : has_profile_(rank_count) {}

  void add(int rank, const Why& why);

  /// Replaces the profiles of the same names in `why`. A rank that gave none has -1 in each row's
  /// `by_rank`.
  void replace_profiles_in(Why& why) &&;

 private:
  /// The frames below a row's line, from the rank in which the row is largest.
  struct Callees {
    double value = 0;
    Stack frames;
  };
  using RowKey = std::tuple<std::string, std::string, std::string, StackTree::Node, RowDetail>;

  static RowKey key_of(const Profile& merged, const Profile::Row& row) {
    return {merged.name(), row.kind, row.label, row.stack, row.detail};
  }
  void add_row(Profile& merged, const Profile& profile, const Profile::Row& row, int rank);
  Profile with_whole_stacks(const Profile& merged);

  Why merged_;  ///< Its stacks begin at the user's line.
  std::map<RowKey, Callees> callees_;
  std::vector<bool> has_profile_;
};

}  // namespace hiwater
