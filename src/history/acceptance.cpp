#include "history/acceptance.hpp"

#include "base/system/clock.hpp"

namespace hiwater {

Record acceptance_of(const Record& measured) {
  return {.started_unix_time = unix_seconds(),
          .machine = measured.machine,
          .commit = measured.commit,
          .source = {Source::acceptance}};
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
