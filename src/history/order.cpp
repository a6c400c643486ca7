#include "history/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/if_known.hpp"
#include "base/text/dates.hpp"
#include "base/text/vocabulary.hpp"

namespace hiwater {
namespace {

/// The runs whose `key` is `prefix`, or starts with it (4+ characters). Exactly one key must match.
template <class Key>
std::vector<StoredRun> runs_matching_prefix(const std::vector<StoredRun>& all,
                                            const std::string& prefix, const char* what, Key key) {
  std::vector<StoredRun> found;
  const bool has_exact_match =
      std::any_of(all.begin(), all.end(), [&](auto& run) { return key(run) == prefix; });
  for (const StoredRun& run : all) {
    const std::string run_key = key(run);
    if (run_key != prefix && (has_exact_match || prefix.size() < 4 || !run_key.starts_with(prefix)))
      continue;
    if (!found.empty() && key(found.front()) != run_key)
      throw Error(fmt::format("more than one {} starts with '{}'", what, prefix),
                  "give more of it");
    found.push_back(run);
  }
  if (found.empty() || prefix.empty())
    throw Error(fmt::format("no stored {} starts with '{}'", what, prefix),
                fmt::format("{} lists them", vocabulary().list_runs));
  return found;
}

/// The half-open range of `runs` at a commit or date. A date with no time covers the whole day.
std::pair<std::size_t, std::size_t> index_range_of(const std::vector<StoredRun>& runs,
                                                   const std::string& date_or_commit,
                                                   const Repository& repository) {
  // A date needs a separator, since eight bare digits could be a hash prefix.
  const std::optional<double> time = date_or_commit.find_first_of("-/") == std::string::npos
                                         ? std::nullopt
                                         : parse_date(date_or_commit);
  const double span_seconds = time && date_or_commit.size() <= 10 ? 86'400 : 1;
  if (!time) {
    const auto commit = if_known(repository.look_up(date_or_commit));
    const std::string hash =
        commit ? commit->hash
               : runs_of_commit(runs, date_or_commit, repository).front().heading.commit->hash;
    const auto is_run_of_commit = [&](const StoredRun& run) {
      return run.heading.commit && run.heading.commit->hash == hash;
    };
    const auto first = std::ranges::find_if(runs, is_run_of_commit);
    if (first != runs.end())
      return {first - runs.begin(),
              std::find_if_not(first, runs.end(), is_run_of_commit) - runs.begin()};
    // The commit has no run, so sort a placeholder among the runs to find where it belongs.
    std::vector<StoredRun> all = runs;
    all.push_back({.heading = {.commit = commit}});
    sort_oldest_first(all, repository);
    const std::size_t index = std::ranges::find_if(all, is_run_of_commit) - all.begin();
    return {index, index};
  }
  const auto first_from = [&](double start) {
    return std::ranges::find_if(
               runs, [&](const StoredRun& run) { return time_of(run.heading) >= start; }) -
           runs.begin();
  };
  return {first_from(*time), first_from(*time + span_seconds)};
}

}  // namespace

std::optional<double> time_of(const Record& record) {
  return record.commit && record.commit->unix_time ? record.commit->unix_time
                                                   : record.started_unix_time;
}

void sort_oldest_first(std::vector<StoredRun>& runs, const Repository& repository) {
  // Time, position in git order, and insertion order.
  using SortKey = std::tuple<double, std::size_t, std::size_t>;
  std::unordered_map<std::string, SortKey> key_by_commit;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Record& run = runs[i].heading;
    if (run.commit) key_by_commit.try_emplace(run.commit->hash, time_of(run).value_or(0), 0, i);
  }
  // A rebase or a wrong clock can date a commit before its parent, so force times to be monotonic.
  const auto git_order = if_known(repository.all_commits()).value_or(Repository::Hashes());
  double latest = 0;
  for (std::size_t i = 0; i < git_order.size(); ++i) {
    const auto known = key_by_commit.find(git_order[i]);
    if (known != key_by_commit.end())
      known->second = {latest = std::max(latest, std::get<0>(known->second)), i + 1, 0};
  }
  std::vector<std::tuple<SortKey, bool, std::optional<double>, std::size_t>> ranks;
  ranks.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Record& run = runs[i].heading;
    ranks.emplace_back(
        run.commit ? key_by_commit.at(run.commit->hash) : SortKey{time_of(run).value_or(0), 0, i},
        run.commit && run.commit->dirty, run.started_unix_time, i);
  }
  std::sort(ranks.begin(), ranks.end());
  std::vector<StoredRun> ordered;
  ordered.reserve(runs.size());
  for (const auto& rank : ranks) ordered.push_back(std::move(runs[std::get<3>(rank)]));
  runs = std::move(ordered);
}

std::vector<StoredRun> runs_in_order(Index& index, const Repository& repository) {
  std::vector<StoredRun> runs = index.groups();
  sort_oldest_first(runs, repository);
  return runs;
}

std::size_t count_before(const std::vector<StoredRun>& runs, const std::string& date_or_commit,
                         const Repository& repository) {
  return index_range_of(runs, date_or_commit, repository).first;
}

std::size_t count_until(const std::vector<StoredRun>& runs, const std::string& date_or_commit,
                        const Repository& repository) {
  return index_range_of(runs, date_or_commit, repository).second;
}

std::vector<StoredRun> runs_with_id(const std::vector<StoredRun>& runs, const std::string& prefix) {
  return runs_matching_prefix(runs, prefix, "run", [](const StoredRun& run) { return run.id; });
}

std::vector<StoredRun> runs_of_commit(const std::vector<StoredRun>& runs,
                                      const std::string& revision, const Repository& repository) {
  return runs_matching_prefix(
      runs, if_known(repository.look_up(revision)).value_or(Commit{revision}).hash, "commit",
      [](const StoredRun& run) { return run.heading.commit ? run.heading.commit->hash : ""; });
}

}  // namespace hiwater
