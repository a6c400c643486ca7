#pragma once

#include <string>

namespace hiwater {

/// .hiwater at the root of the git repository, or in the working directory outside a repository.
std::string project_folder();

/// Creates the project folder if it is missing, with a .gitignore that ignores all its contents.
void make_project_folder();

}  // namespace hiwater
