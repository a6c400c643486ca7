#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ops/versus/open_watch.hpp"

namespace hiwater {

/// Checks that a run uses the checkout's own code, and not an installed copy. The evidence is the
/// files' access times, the modules that Python compiles, and the dynamic loader's LD_DEBUG log.
/// Construct the verifier just before the run.
class CheckoutVerifier {
 public:
  /// `log_folder` will be created. `extra_paths` are paths that the command names, and may write.
  CheckoutVerifier(std::string root, std::string log_folder,
                   const std::vector<std::string>& extra_paths);

  /// Call before the run. Watches whether the run opens a script in the user's own working tree.
  /// `files` are the files that both revisions have, and that differ between them.
  void watch_originals(const std::string& users_root, const std::vector<std::string>& files);

  /// The variables that the run needs, to produce the logs.
  std::vector<std::string> environment() const;

  /// Files that the run created or modified, and that are small enough to be results.
  std::vector<std::string> files_written() const;

  /// Why the run did not use the checkout's code, if it did not. `tracked` are the files that git
  /// tracks, and `changed` those that differ between the revisions, relative to the checkout.
  std::optional<std::string> why_other_code_ran(const std::vector<std::string>& tracked,
                                                const std::set<std::string>& changed) const;

 private:
  bool was_read(const std::string& path) const;
  std::optional<std::string> module_from_elsewhere(const std::vector<std::string>& tracked,
                                                   const std::set<std::string>& changed) const;
  std::optional<std::string> binary_from_elsewhere() const;
  std::optional<std::string> script_from_users_tree(const std::vector<std::string>& tracked,
                                                    const std::set<std::string>& changed) const;

  std::string root_;
  std::string log_folder_;
  std::vector<std::string> extra_paths_;
  std::map<std::string, std::int64_t> mtimes_;
  std::optional<OpenWatch> originals_;
  bool keeps_access_times_ = false;
};

}  // namespace hiwater
