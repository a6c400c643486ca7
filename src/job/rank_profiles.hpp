#pragma once

#include "record/profiles/profile.hpp"

namespace hiwater {

/// Adds up the profiles of a job's ranks, each at its own peak, and keeps each row's value by rank.
/// Stacks are cut down to the user's line and its callers, so that the rows of all ranks line up.
class RankProfiles {
 public:
  explicit RankProfiles(int rank_count) : has_profile_(rank_count) {}

  void add(int rank, const Why& why);

  /// Replaces the profiles of the same names in `why`. A rank that gave none has -1 in each row's
  /// `by_rank`.
  void replace_profiles_in(Why& why) &&;

 private:
  Why merged_;
  std::vector<bool> has_profile_;
};

}  // namespace hiwater
