#include "history/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/if_known.hpp"
#include "base/vocabulary.hpp"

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

std::vector<StoredRun> runs_in_order(Store& store, const Repository& repository) {
  std::vector<StoredRun> runs = store.runs();
  put_in_order(runs, repository);
  return runs;
}

std::vector<Record> load_in_order(Store& store, const Repository& repository) {
  return store.records(runs_in_order(store, repository));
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
