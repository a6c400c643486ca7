#include "history/provenance.hpp"

#include <fmt/format.h>

#include <utility>
#include "base/hash/digest.hpp"
#include "base/if_known.hpp"
#include "base/system/environment.hpp"
#include "base/text/vocabulary.hpp"
#include "probe/host/machine.hpp"
#include "record/json/record_json.hpp"
#include "record/remote.hpp"

namespace hiwater {

Provenance::Provenance(Overrides overrides) : overrides_(std::move(overrides)) {
  const std::optional<std::string>& revision = overrides_.commit;
  if (!revision) return;
  if (revision->empty() || revision->starts_with('-'))
    throw Error(fmt::format("{}: '{}' is no commit", vocabulary().commit, *revision),
                "give a hash, a tag or a branch");
  override_commit_ = if_known(repository_.look_up(*revision)).value_or(Commit{*revision});
}

const std::optional<Commit>& Provenance::checked_out() {
  if (!std::exchange(asked_git_, true)) checked_out_ = if_known(repository_.checked_out());
  return checked_out_;
}

void Provenance::apply_overrides(Record& record) {
  if (override_commit_ && (!record.commit || record.commit->hash != override_commit_->hash)) {
    const std::string branch = record.commit ? record.commit->branch : "";
    record.commit = override_commit_;
    record.commit->branch = branch;
  }
  if (overrides_.branch && !record.commit) record.commit = checked_out();
  if (overrides_.branch && record.commit) record.commit->branch = *overrides_.branch;
  if (overrides_.machine) record.machine.name = *overrides_.machine;
  if (overrides_.unix_time) record.started_unix_time = overrides_.unix_time;
  if (overrides_.unix_time && record.commit && !(override_commit_ && override_commit_->unix_time))
    record.commit->unix_time = overrides_.unix_time;
  if (overrides_.name && record.results.size() != 1) {
    throw Error(fmt::format("{}: a file has {} results", vocabulary().name, record.results.size()),
                "it is for files with one, such as device logs");
  }
  if (overrides_.name) record.results.front().name = *overrides_.name;
  if (record.commit) record.commit->remote = without_credentials(record.commit->remote);
}

void Provenance::fill_in(Record& record) {
  if (!record.commit && !record.says_no_commit) record.commit = checked_out();
  // Other tools record the CI runner's host name, which HIWATER_MACHINE is meant to replace.
  const bool is_renamed = !overrides_.machine && record.source.is_dated_by_commit() &&
                          environment_variable("HIWATER_MACHINE") > "";
  if (record.machine.name.empty() || is_renamed) {
    if (machine_name_.empty()) machine_name_ = describe_host().name;
    record.machine.name = machine_name_;
  }

  if (!record.started_unix_time && record.source.is_dated_by_commit() && record.commit)
    record.started_unix_time = record.commit->unix_time;
}

RecordText Provenance::prepare_for_store(Record record) {
  const std::string heading_as_given = heading_json(record);
  const bool was_dated = record.started_unix_time.has_value();
  fill_in(record);
  RecordText text = serialise_record(record);

  // Only a date proves that a file is the same run as before. For an undated file the commit joins
  // the digest, so identical figures at another commit count as a new run.
  const std::string commit = was_dated || !record.commit ? "" : record.commit->hash;
  if (text.heading != heading_as_given)
    text.origin = digest_of(heading_as_given + digest_of(text.results) + commit);
  add_unknown_fields(text, record);
  return text;
}

}  // namespace hiwater
