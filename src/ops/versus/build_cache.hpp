#pragma once

#include <map>

#include "base/files/descriptor.hpp"
#include "ops/versus/profiles.hpp"
#include "probe/git/checkout.hpp"

namespace hiwater {

struct Build {
  std::string revision;  ///< A hash, or `working_tree`.
  std::string root;
  std::vector<std::string> files;
  Side side;
  std::vector<std::string> missing_submodules;

  std::string failure;   ///< Why it does not build or run.
  bool is_dead = false;  ///< That is for lack of time or memory.
  double seconds = 0;    ///< Of its first run.
};

/// "1a2b3c4d", or "the working tree".
std::string name_of_revision(const std::string& revision);

/// Checks revisions out, builds them, and runs the options' one command in them.
class BuildCache {
 public:
  BuildCache(const VersusOptions& options, const Feedback& feedback);

  const Repository& repository() const { return repository_; }
  PairedRunner& runner() { return runner_; }
  ComparedWork& work() { return work_; }
  std::size_t builds() const { return builds_.size(); }

  /// It is built once, and run once to see that it can be. A `twin` is another build of a revision
  /// that is to run against itself.
  const Build& build_of(const std::string& revision, bool is_twin = false);

  /// For the first build. Its run shows what the workload is, and whether the checkout's code is
  /// what runs. `other` is what it will be compared with.
  const Build& scout(const std::string& revision, const std::string& other);

  /// With the scout's doubt, if it has one.
  Comparison compare(const Build& base, const Build& candidate, const VersusOptions& options);

  void explain(Comparison& comparison, const Build& base, const Build& candidate,
               Outcome outcome = Outcome::worse);

 private:
  std::string folder_of_builds();
  void lock_builds_in(const std::string& folder);
  Build make(const std::string& revision, const std::string& name);
  void run_once(Build& build, CommandLine command);

  const VersusOptions& options_;
  const Feedback& feedback_;
  Repository repository_;
  PairedRunner runner_;
  ComparedWork work_;
  std::optional<Descriptor> lock_;
  std::map<std::string, Build> builds_;
  std::optional<std::string> doubt_;
};

}  // namespace hiwater
