#pragma once

#include <string>
#include <vector>

namespace hiwater {

/// Candidate paths of libcupti, best first, for a command whose executable is `program`.
std::vector<std::string> find_cupti(const std::string& program);

}  // namespace hiwater
