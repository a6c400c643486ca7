#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ops/versus/open_watch.hpp"

namespace hiwater {

/// Sees which files one run in a checkout uses: by their times, by the modules that Python
/// compiles, and by what the loader says. Make it just before that run.
class CheckoutVerifier {
 public:
  /// `notes` is a folder for it to make. `named` are other paths that the run may write.
  CheckoutVerifier(std::string root, std::string notes, const std::vector<std::string>& named);

  /// Before the run too. `files` are those that both sides have, and that differ.
  void watch_originals(const std::string& users_root, const std::vector<std::string>& files);

  std::vector<std::string> environment() const;

  /// Those that may hold results.
  std::vector<std::string> files_written() const;

  /// Why the run was not of the checkout's code, if it was not. The files are from its root.
  std::optional<std::string> why_not_its_code(const std::vector<std::string>& tracked,
                                              const std::set<std::string>& changed) const;

 private:
  bool was_read(const std::string& path) const;
  std::optional<std::string> module_from_elsewhere(const std::vector<std::string>& tracked,
                                                   const std::set<std::string>& changed) const;
  std::optional<std::string> binary_from_elsewhere() const;
  std::optional<std::string> script_from_users_tree(const std::vector<std::string>& tracked,
                                                    const std::set<std::string>& changed) const;

  std::string root_;
  std::string notes_;
  std::vector<std::string> named_;
  std::map<std::string, std::int64_t> written_at_;
  std::optional<OpenWatch> originals_;
  bool keeps_access_times_ = false;
};

}  // namespace hiwater
