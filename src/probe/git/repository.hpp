#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "record/record.hpp"

namespace hiwater {

/// What is checked out here; nothing without git, a repository or a commit. Takes about 10 ms.
std::optional<Commit> current_commit();

/// The hash, time and remote of a revision that the repository here has.
std::optional<Commit> look_up_commit(const std::string& revision);

/// Every commit of the repository here, parents before their children. Empty if there is none.
std::vector<std::string> commits_oldest_first();

/// A commit and those that it comes from. Empty if the repository here lacks it.
std::vector<std::string> ancestry_of(const std::string& revision);

/// The branch that the remote checks out by default, or nothing.
std::string default_branch();

std::optional<std::string> repository_root();

/// Where hiwater keeps its files: .hiwater at the root of the git repository, or else here.
std::string project_folder();

/// Makes that folder, and has git ignore it.
void make_project_folder(const std::string& folder);

}  // namespace hiwater
