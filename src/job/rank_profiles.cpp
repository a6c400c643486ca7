#include "job/rank_profiles.hpp"

#include <algorithm>
#include <cmath>

#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

/// Each row costs a number for every rank, so smaller rows that have no line join the rest.
constexpr double min_share_of_rank = 0.001;

void add_row(Profile& merged, const Profile& profile, const Profile::Row& row, int rank,
             std::size_t rank_count) {
  Stack stack = profile.stacks().stack_at(row.stack);
  stack.erase(stack.begin(), stack.begin() + std::ptrdiff_t(row.site.value_or(0)));
  // Each rank has a GPU of its own, so the devices' labels are dropped.
  const bool is_labelled_by_file = profile.name() == profile::host;
  Profile::Row& sum =
      merged.add(row.kind, stack, row.value, is_labelled_by_file ? row.label : "", row.detail);
  sum.standard_error = std::hypot(sum.standard_error, row.standard_error);
  sum.count += row.count;
  if (row.site) sum.site = 0;
  if (sum.source.empty()) sum.source = row.source;
  sum.by_rank.resize(rank_count);
  sum.by_rank[rank] += row.value;
}

}  // namespace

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
              rank, has_profile_.size());
    }
  }
}

void RankProfiles::replace_profiles_in(Why& why) && {
  if (std::ranges::count(has_profile_, true) < 2) return;
  for (Profile& profile : merged_.profiles) {
    for (const Profile::Row& row : std::vector(profile.rows())) {
      std::vector<double>& values =
          profile.add(row.kind, profile.stacks().stack_at(row.stack), 0, row.label, row.detail)
              .by_rank;
      for (std::size_t rank = 0; rank < values.size(); ++rank) {
        if (!has_profile_[rank]) values[rank] = -1;
      }
    }
    profile.sort();
    Profile& replaced = why.find_or_add(profile.name().c_str(), profile.quantity().c_str());
    replaced = std::move(profile);
  }
}

}  // namespace hiwater
