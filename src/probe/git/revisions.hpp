#pragma once

// What comparing revisions asks of git. Each throws, with what to do, if git cannot tell.

#include <optional>
#include <string>
#include <vector>

#include "base/text/diff.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

std::string hash_of(const Repository& repository, const std::string& revision);

// The rest take hashes.

std::string merge_base_of(const Repository& repository, const std::string& one,
                          const std::string& other);

std::string subject_of_commit(const Repository& repository, const std::string& commit);

Repository::Hashes parents_of(const Repository& repository, const std::string& commit);

/// From `first` to `last`, each the parent of the next: the first parent wherever that will do.
Repository::Hashes line_of_descent(const Repository& repository, const std::string& first,
                                   const std::string& last);

/// Not those of its submodules.
std::vector<std::string> files_of(const Repository& repository, const std::string& commit);

/// With no `candidate`, to the files as they are.
Diff diff_between(const Repository& repository, const std::string& base,
                  const std::optional<std::string>& candidate);

}  // namespace hiwater
