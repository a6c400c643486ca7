#include "history/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/if_known.hpp"
#include "base/text/dates.hpp"
#include "base/text/vocabulary.hpp"

namespace hiwater {
namespace {

/// The runs whose `key` starts with `prefix`, which must settle on one value of it.
template <class Key>
std::vector<StoredRun> runs_where(const std::vector<StoredRun>& all, const std::string& prefix,
                                  const char* what, Key key) {
  std::vector<StoredRun> found;
  const bool is_whole =
      std::any_of(all.begin(), all.end(), [&](auto& run) { return key(run) == prefix; });
  for (const StoredRun& run : all) {
    const std::string own = key(run);
    if (own != prefix && (is_whole || prefix.size() < 4 || !own.starts_with(prefix))) continue;
    if (!found.empty() && key(found.front()) != own)
      throw Error(fmt::format("more than one {} starts with '{}'", what, prefix),
                  "give more of it");
    found.push_back(run);
  }
  if (found.empty() || prefix.empty())
    throw Error(fmt::format("no stored {} starts with '{}'", what, prefix),
                fmt::format("{} lists them", vocabulary().list_runs));
  return found;
}

/// Where the runs of a moment begin and end. A day lasts until its end.
std::pair<std::size_t, std::size_t> places_of(const std::vector<StoredRun>& runs,
                                              const std::string& moment,
                                              const Repository& repository) {
  // Eight digits could be the start of a hash.
  const std::optional<double> time =
      moment.find_first_of("-/") == std::string::npos ? std::nullopt : parse_date(moment);
  const double length = time && moment.size() <= 10 ? 86'400 : 1;
  if (!time) {
    const auto commit = if_known(repository.look_up(moment));
    const std::string hash =
        commit ? commit->hash
               : runs_of_commit(runs, moment, repository).front().heading.commit->hash;
    const auto is_its = [&](const StoredRun& run) {
      return run.heading.commit && run.heading.commit->hash == hash;
    };
    const auto first = std::ranges::find_if(runs, is_its);
    if (first != runs.end())
      return {first - runs.begin(), std::find_if_not(first, runs.end(), is_its) - runs.begin()};
    // It has no run, so a stand-in finds its place.
    std::vector<StoredRun> all = runs;
    all.push_back({.heading = {.commit = commit}});
    put_in_order(all, repository);
    const std::size_t place = std::ranges::find_if(all, is_its) - all.begin();
    return {place, place};
  }
  const auto first_from = [&](double start) {
    return std::ranges::find_if(
               runs, [&](const StoredRun& run) { return time_of(run.heading) >= start; }) -
           runs.begin();
  };
  return {first_from(*time), first_from(*time + length)};
}

}  // namespace

std::optional<double> time_of(const Record& record) {
  return record.commit && record.commit->unix_time ? record.commit->unix_time
                                                   : record.started_unix_time;
}

void put_in_order(std::vector<StoredRun>& runs, const Repository& repository) {
  using Place = std::tuple<double, std::size_t, std::size_t>;  // By time, in git, and as added.
  std::unordered_map<std::string, Place> of_commit;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Record& run = runs[i].heading;
    if (run.commit) of_commit.try_emplace(run.commit->hash, time_of(run).value_or(0), 0, i);
  }
  // Rebases and wrong clocks date a commit before its parent, so time is made never to go back.
  const auto git_order = if_known(repository.all_commits()).value_or(Repository::Hashes());
  double latest = 0;
  for (std::size_t i = 0; i < git_order.size(); ++i) {
    const auto known = of_commit.find(git_order[i]);
    if (known != of_commit.end())
      known->second = {latest = std::max(latest, std::get<0>(known->second)), i + 1, 0};
  }
  std::vector<std::tuple<Place, bool, std::optional<double>, std::size_t>> ranks;
  ranks.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Record& run = runs[i].heading;
    ranks.emplace_back(
        run.commit ? of_commit.at(run.commit->hash) : Place{time_of(run).value_or(0), 0, i},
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
  put_in_order(runs, repository);
  return runs;
}

std::size_t count_before(const std::vector<StoredRun>& runs, const std::string& moment,
                         const Repository& repository) {
  return places_of(runs, moment, repository).first;
}

std::size_t count_until(const std::vector<StoredRun>& runs, const std::string& moment,
                        const Repository& repository) {
  return places_of(runs, moment, repository).second;
}

std::vector<StoredRun> runs_with_id(const std::vector<StoredRun>& runs, const std::string& prefix) {
  return runs_where(runs, prefix, "run", [](const StoredRun& run) { return run.id; });
}

std::vector<StoredRun> runs_of_commit(const std::vector<StoredRun>& runs,
                                      const std::string& revision, const Repository& repository) {
  return runs_where(
      runs, if_known(repository.look_up(revision)).value_or(Commit{revision}).hash, "commit",
      [](const StoredRun& run) { return run.heading.commit ? run.heading.commit->hash : ""; });
}

}  // namespace hiwater
