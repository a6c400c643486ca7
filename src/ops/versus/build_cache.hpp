#pragma once

// Checks out and builds git revisions for `versus --revisions` and `bisect`, and compares the
// benchmark command between two builds. Each revision gets its own folder, and is built at most
// once per process. The user's own checkout is only read. A failure to build or run is not thrown,
// but stored in the `Build`, so that a bisection can skip the commit.
//
// The folders are temporary unless `keep_folder` is set. A kept build is reused if the stamp file
// beside it has the same cache key: a digest of the revision, the current subfolder and the build
// command. The key is written only after a complete, successful build. The working tree is always
// rebuilt. A lock keeps two hiwater processes from using the same kept folder at once.
//
// For example, a bisection of 16 commits may run 60 rounds on 6 of them. That makes 6 builds. With
// `keep_folder`, a second search that visits the same commits makes none.

#include <map>

#include "base/files/descriptor.hpp"
#include "ops/versus/profiles.hpp"
#include "probe/git/checkout.hpp"

namespace hiwater {

struct Build {
  std::string revision;  ///< A hash, or `working_tree`.
  std::string root;
  std::vector<std::string> files;  ///< The checked-out files, relative to `root`.
  Side side;                       ///< The command, and the folder that it runs in.
  std::vector<std::string> missing_submodules;

  std::string failure;              ///< Why the revision fails to build or run, or empty.
  bool hit_resource_limit = false;  ///< The trial run timed out, or ran out of memory.
  double first_run_seconds = 0;
};

/// "1a2b3c4d", or "the working tree".
std::string name_of_revision(const std::string& revision);

class BuildCache {
 public:
  BuildCache(const VersusOptions& options, const Feedback& feedback);

  const Repository& repository() const { return repository_; }
  PairedRunner& runner() { return runner_; }
  ComparedWork& work() { return work_; }
  std::size_t builds() const { return builds_.size(); }

  /// Builds the revision on first use, and runs it once to check that it works. `is_duplicate` asks
  /// for a second, separate build, for a revision that is compared with itself.
  const Build& build_of(const std::string& revision, bool is_duplicate = false);

  /// Use instead of `build_of` for the first revision. The trial run detects whether the command
  /// reports benchmark results of its own, and checks that the checkout's code runs, not an
  /// installed copy. `other` is the revision to compare with.
  const Build& build_and_verify(const std::string& revision, const std::string& other);

  /// The result is marked inconclusive if `build_and_verify` found a problem.
  Comparison compare(const Build& base, const Build& candidate, const VersusOptions& options);

  /// Profiles both builds, and adds the responsible lines to each verdict that has `outcome`.
  void explain(Comparison& comparison, const Build& base, const Build& candidate,
               Outcome outcome = Outcome::worse);

 private:
  std::string folder_of_builds();
  void lock_builds_in(const std::string& folder);
  Build create_build(const std::string& revision, const std::string& name);
  void run_once(Build& build, CommandLine command);

  const VersusOptions& options_;
  const Feedback& feedback_;
  Repository repository_;
  PairedRunner runner_;
  ComparedWork work_;
  std::optional<Descriptor> lock_;
  std::map<std::string, Build> builds_;
  std::optional<std::string> inconclusive_reason_;
};

}  // namespace hiwater
