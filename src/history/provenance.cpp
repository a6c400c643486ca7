#include "history/provenance.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "probe/host/git.hpp"
#include "probe/host/machine.hpp"
#include "record/record_json.hpp"

namespace hiwater {

void apply_overrides(std::vector<Record>& records, const Overrides& overrides) {
  if (overrides.commit && (overrides.commit->empty() || overrides.commit->starts_with('-'))) {
    throw Error(fmt::format("--commit: '{}' is no commit", *overrides.commit),
                "give a hash, a tag or a branch");
  }
  const std::optional<Commit> chosen =
      overrides.commit ? look_up_commit(*overrides.commit).value_or(Commit{*overrides.commit})
                       : std::optional<Commit>();
  const std::optional<Commit> here = overrides.branch && !chosen ? current_commit() : std::nullopt;
  for (Record& record : records) {
    if (chosen && (!record.commit || record.commit->hash != chosen->hash)) {
      const std::string branch = record.commit ? record.commit->branch : "";
      record.commit = chosen;
      record.commit->branch = branch;
    }
    if (overrides.branch && !record.commit) record.commit = here;
    if (overrides.branch && record.commit) record.commit->branch = *overrides.branch;
    if (overrides.machine) record.machine.name = *overrides.machine;
    if (overrides.unix_time) record.started_unix_time = overrides.unix_time;
    if (overrides.unix_time && record.commit && !(chosen && chosen->unix_time))
      record.commit->unix_time = overrides.unix_time;
    if (overrides.name && record.results.size() != 1) {
      throw Error(fmt::format("--name: a file has {} results", record.results.size()),
                  "it is for files with one, such as device logs");
    }
    if (overrides.name) record.results.front().name = *overrides.name;
    if (record.commit) record.commit->remote = without_credentials(record.commit->remote);
  }
}

std::vector<NewRecord> fill_in(std::vector<Record>& records) {
  const auto lacks_commit = [](const Record& record) { return !record.commit; };
  const std::optional<Commit> here =
      std::any_of(records.begin(), records.end(), lacks_commit) ? current_commit() : std::nullopt;
  const std::string this_machine = describe_host().name;
  std::vector<NewRecord> ready;
  for (Record& record : records) {
    const bool was_dated = record.started_unix_time.has_value();
    const bool takes_commit = !record.commit && here;
    if (record.commit && record.commit->hash.empty()) record.commit.reset();
    const std::string results = results_json(record);
    std::string as_given = to_json(record, results);
    if (takes_commit) record.commit = here;
    const bool changes = takes_commit || record.machine.name.empty() ||
                         (!was_dated && record.commit && record.commit->unix_time &&
                          !record.source.empty() && record.source != "asv");
    if (!changes) {
      const std::string origin = digest_of(as_given);
      ready.push_back({std::move(as_given), origin});
      continue;
    }
    // Only a date shows that a file is the same run. Without one, equal figures at another commit
    // are news.
    const std::string origin =
        digest_of(was_dated || !takes_commit ? as_given : as_given + here->hash);
    if (record.machine.name.empty()) record.machine.name = this_machine;
    if (!was_dated && record.commit) record.started_unix_time = record.commit->unix_time;
    ready.push_back({to_json(record, results), origin});
  }
  return ready;
}

}  // namespace hiwater
