#include "history/acceptance.hpp"

#include "base/clock.hpp"

namespace hiwater {

Record acceptance_of(const Record& measured) {
  return {.started_unix_time = unix_seconds(),
          .machine = measured.machine,
          .commit = measured.commit,
          .source = {Source::acceptance}};
}

std::set<std::string> accepted_on_other_setups(const std::vector<StoredRun>& runs) {
  std::set<std::string> found;
  for (auto acceptance = runs.begin(); acceptance != runs.end(); ++acceptance) {
    const Record& accepted = acceptance->heading;
    if (!accepted.source.is_an_acceptance() || !accepted.commit) continue;
    std::set<std::string> awaited;
    for (auto run = runs.begin(); run != runs.end(); ++run) {
      const Record& other = run->heading;
      if (other.source.is_an_acceptance() || !other.commit ||
          other.machine.name != accepted.machine.name ||
          other.commit->branch != accepted.commit->branch)
        continue;
      const std::string setup = setup_key(other);
      if (other.commit->hash == accepted.commit->hash) {
        awaited.erase(setup);
      } else if (run < acceptance) {
        awaited.insert(setup);
      } else if (awaited.erase(setup) > 0) {
        found.insert(setup + other.commit->hash);
      }
    }
  }
  return found;
}

std::set<std::string> take_accepted_commits(std::vector<StoredRun>& runs) {
  std::set<std::string> hashes;
  std::erase_if(runs, [&](const StoredRun& run) {
    const Record& record = run.heading;
    if (record.source.is_an_acceptance() && record.commit) hashes.insert(record.commit->hash);
    return record.source.is_an_acceptance();
  });
  return hashes;
}

}  // namespace hiwater
