#pragma once

// Git queries for comparing revisions. If git fails, each throws an `Error` that suggests a remedy.

#include <optional>
#include <string>
#include <vector>

#include "base/text/diff.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

std::string hash_of(const Repository& repository, const std::string& revision);

// The functions below take commit hashes, not revision names.

std::string merge_base_of(const Repository& repository, const std::string& one,
                          const std::string& other);

std::string subject_of_commit(const Repository& repository, const std::string& commit);

Repository::Hashes parents_of(const Repository& repository, const std::string& commit);

/// The commits from `first` to `last`, each a parent of the next. At a merge, the path takes the
/// first parent that is, or descends from, `first`.
Repository::Hashes ancestry_path(const Repository& repository, const std::string& first,
                                 const std::string& last);

/// Leaves out the files inside submodules.
std::vector<std::string> files_of(const Repository& repository, const std::string& commit);

/// With no `candidate`, compares `base` with the working tree.
Diff diff_between(const Repository& repository, const std::string& base,
                  const std::optional<std::string>& candidate);

}  // namespace hiwater
