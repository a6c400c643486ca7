#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "record/record.hpp"

namespace hiwater {

/// What is checked out here; nothing without git, a repository or a commit. Takes about 10 ms.
std::optional<Commit> current_commit();

/// Where hiwater keeps its files: .hiwater at the root of the git repository, or else here.
std::string project_folder();

/// Makes that folder, and has git ignore it.
void make_project_folder(const std::string& folder);

/// Drops the user, password and query, any of which may be a token.
std::string without_credentials(std::string_view url);

}  // namespace hiwater
