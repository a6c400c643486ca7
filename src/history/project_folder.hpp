#pragma once

#include <string>

namespace hiwater {

/// Where hiwater keeps its files: .hiwater at the root of the git repository, or else here.
std::string project_folder();

/// Makes that folder, and has git ignore it.
void make_project_folder();

}  // namespace hiwater
