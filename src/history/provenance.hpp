#pragma once

#include <optional>
#include <string>

#include "history/store.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

/// Values given by the user, which replace those in the imported files.
struct Overrides {
  std::optional<std::string> commit;
  std::optional<std::string> branch;
  std::optional<std::string> machine;
  std::optional<double> unix_time;
  std::optional<std::string> name;
};

/// Resolves the commit, branch, machine and date of records. Answers from git are cached.
class Provenance {
 public:
  explicit Provenance(Overrides overrides = {});

  /// Applies the overrides, and strips credentials from the remote's URL.
  void apply_overrides(Record& record);

  /// Fills in a missing commit, machine name or date, from git and this machine.
  void fill_in(Record& record);

  /// Calls `fill_in`, then serialises the record. The origin digest excludes what was filled in.
  RecordText prepare_for_store(Record record);

  /// The error message of a failed git call, if there was one.
  std::optional<std::string> git_warning() const { return repository_.git_warning(); }

 private:
  const std::optional<Commit>& checked_out();

  Repository repository_;
  Overrides overrides_;
  std::optional<Commit> override_commit_;
  std::optional<Commit> checked_out_;
  bool asked_git_ = false;
  std::string machine_name_;
};

}  // namespace hiwater
