#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// The git repository that contains a folder. If there is none, or git is missing or refuses the
/// repository, each query returns the reason, with git's own message where there is one.
class Repository {
 public:
  using Hashes = std::vector<std::string>;

  explicit Repository(std::string folder = ".");

  /// The top folder. Found by looking for .git, without running git.
  const std::optional<std::string>& root() const { return root_; }

  /// HEAD, with its branch and dirty flag. Takes about 10 ms. Falls back on a CI service's
  /// environment variables if git cannot resolve HEAD.
  Reading<Commit> checked_out() const;

  /// A warning, with a remedy, if git failed during `checked_out`.
  std::optional<std::string> git_warning() const;

  /// The subject lines of the non-merge commits in `after..last`, newest first.
  Reading<std::vector<std::string>> subjects(const std::string& after,
                                             const std::string& last) const;

  /// The hash, time and remote of a revision.
  Reading<Commit> look_up(const std::string& revision) const;

  /// Parents before their children. The result is cached.
  const Reading<Hashes>& all_commits() const;

  /// A commit and all of its ancestors.
  Reading<Hashes> ancestry_of(const std::string& revision) const;
  /// A commit and its first-parent ancestors.
  Reading<Hashes> first_parents_of(const std::string& revision) const;

  /// The branch that the remote checks out by default.
  Reading<std::string> default_branch() const;

  /// Returns git's stdout without the final newline. `settings` are "name=value" options for `git
  /// -c`, and `environment` holds arguments for `env`, which apply to this call only.
  Reading<std::string> run_git(const std::vector<std::string>& arguments,
                               const std::vector<std::string>& settings = {},
                               const std::vector<std::string>& environment = {}) const;

 private:
  Reading<std::string> list_revisions(const std::string& revision,
                                      std::vector<std::string> flags) const;

  std::string folder_;
  std::optional<std::string> root_;
  mutable std::string git_error_;
  mutable std::optional<Reading<Hashes>> all_commits_;
};

}  // namespace hiwater
