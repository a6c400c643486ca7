#pragma once

#include <string>
#include <vector>

#include "probe/git/repository.hpp"

namespace hiwater {

/// A pseudo-revision: the files on disk, including untracked files that git does not ignore.
constexpr const char* working_tree = "working-tree";

struct Checkout {
  std::vector<std::string> files;  ///< Relative to the checkout. Includes submodules' files.
  std::vector<std::string> missing_submodules;
};

/// Writes a revision's files into a new folder. The folder becomes a repository that shares the
/// original's objects (through alternates) and has its tags, since builds may ask git for a
/// version. Unlike `git worktree`, this writes nothing to the original repository.
Checkout check_out(const Repository& repository, const std::string& revision,
                   const std::string& folder);

/// Environment variables that git sets for its hooks. If inherited, they would point a build in
/// another folder back at the original repository.
std::vector<std::string> variables_that_locate_git();

}  // namespace hiwater
