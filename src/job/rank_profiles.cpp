#include "job/rank_profiles.hpp"

#include <algorithm>
#include <cmath>

#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

/// Each row costs a number for every rank, so smaller rows that have no line join the rest.
constexpr double min_share_of_rank = 0.001;

}  // namespace

void RankProfiles::add_row(Profile& merged, const Profile& profile, const Profile::Row& row,
                           int rank) {
  const Stack stack = profile.stacks().stack_at(row.stack);
  const auto site = stack.begin() + std::ptrdiff_t(row.site.value_or(0));
  // Each rank has a GPU of its own, so the devices' labels are dropped.
  const bool is_labelled_by_file = profile.name() == profile::host;
  Profile::Row& sum = merged.add(row.kind, Stack(site, stack.end()), row.value,
                                 is_labelled_by_file ? row.label : "", row.detail);
  sum.standard_error = std::hypot(sum.standard_error, row.standard_error);
  sum.count += row.count;
  if (row.site) sum.site = 0;
  if (sum.source.empty()) sum.source = row.source;
  sum.by_rank.resize(has_profile_.size());
  // A rank's further rows for this line are of the same processes.
  if (sum.by_rank[rank] == 0) sum.processes += row.processes;
  sum.by_rank[rank] += row.value;
  if (Callees& callees = callees_[key_of(merged, sum)]; row.value >= callees.value)
    callees = {row.value, Stack(stack.begin(), site)};
}

Profile RankProfiles::with_whole_stacks(const Profile& merged) {
  Profile whole(merged.name(), merged.quantity());
  for (Profile::Row row : merged.rows()) {
    Stack stack = callees_.at(key_of(merged, row)).frames;
    if (row.site) row.site = stack.size();
    std::ranges::copy(merged.stacks().stack_at(row.stack), std::back_inserter(stack));
    for (std::size_t rank = 0; rank < row.by_rank.size(); ++rank) {
      if (!has_profile_[rank]) row.by_rank[rank] = -1;
    }
    Profile::Row& added = whole.add(row.kind, stack, 0, row.label, row.detail);
    row.stack = added.stack;
    added = std::move(row);
  }
  whole.sort();
  return whole;
}

void RankProfiles::add(int rank, const Why& why) {
  for (const char* name : {profile::host, profile::gpu, profile::cpu, profile::growing}) {
    const Profile* profile = why.find(name);
    if (!profile || profile->rows().empty()) continue;
    has_profile_.at(rank) = true;
    Profile& merged = merged_.find_or_add(name, profile->quantity().c_str());
    const double min_value = min_share_of_rank * profile->total();
    for (const Profile::Row& row : profile->rows()) {
      const bool is_kept = row.site || row.value >= min_value;
      add_row(merged, *profile,
              is_kept ? row : Profile::Row{.kind = name_of(RowKind::rest), .value = row.value},
              rank);
    }
  }
}

void RankProfiles::replace_profiles_in(Why& why) && {
  if (std::ranges::count(has_profile_, true) < 2) return;
  for (const Profile& merged : merged_.profiles)
    why.find_or_add(merged.name().c_str(), merged.quantity().c_str()) = with_whole_stacks(merged);
}

}  // namespace hiwater
