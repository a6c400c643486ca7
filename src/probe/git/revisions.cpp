#include "probe/git/revisions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text/text.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

std::string remedy_unless_shallow(const Repository& repository, const char* remedy) {
  const auto is_shallow = repository.run_git({"rev-parse", "--is-shallow-repository"});
  return is_shallow && is_shallow.value() == "true"
             ? "this clone is shallow; run `git fetch --unshallow`"
             : remedy;
}

}  // namespace

std::string hash_of(const Repository& repository, const std::string& revision) {
  if (!repository.root())
    throw Error("this is no git repository", "run it in the checkout whose revisions are meant");
  repository.run_git({"rev-parse", "--git-dir"}).value();  // Throws if git refuses the repository.
  if (!revision.starts_with('-') && !revision.starts_with('^')) {
    if (const auto hash = repository.run_git({"rev-parse", "--verify", revision + "^{commit}"}))
      return hash.value();
  }
  throw Error(
      fmt::format("'{}' names no commit", revision),
      remedy_unless_shallow(repository, "give a branch, a tag or a hash that has been fetched"));
}

std::string merge_base_of(const Repository& repository, const std::string& one,
                          const std::string& other) {
  if (const auto base = repository.run_git({"merge-base", one, other})) return base.value();
  throw Error(fmt::format("{:.8} and {:.8} have no ancestor in common", one, other),
              remedy_unless_shallow(repository, "compare them as they are, with two dots"));
}

std::string subject_of_commit(const Repository& repository, const std::string& commit) {
  const std::string text =
      repository.run_git({"rev-list", "--max-count=1", "--pretty=oneline", commit, "--"}).value();
  return text.substr(std::min(commit.size() + 1, text.size()));
}

Repository::Hashes parents_of(const Repository& repository, const std::string& commit) {
  const std::string text = repository.run_git({"rev-parse", commit + "^@"}).value();
  const auto hashes = words(text);
  return {hashes.begin(), hashes.end()};
}

Repository::Hashes ancestry_path(const Repository& repository, const std::string& first,
                                 const std::string& last) {
  const std::string listed =
      repository.run_git({"rev-list", "--parents", "--ancestry-path", first + ".." + last, "--"})
          .value();
  std::map<std::string_view, std::vector<std::string_view>> parents;
  for (const std::string_view row : split(listed, '\n')) {
    if (const auto hashes = words(row); !hashes.empty())
      parents[hashes.front()] = {hashes.begin() + 1, hashes.end()};
  }
  if (!parents.contains(last)) {
    throw Error(
        fmt::format("{:.8} does not come after {:.8}", last, first),
        remedy_unless_shallow(repository, "give an ancestor first, such as their merge base"));
  }
  Repository::Hashes line{last};
  while (line.back() != first) {
    line.emplace_back(*std::ranges::find_if(parents.at(line.back()), [&](std::string_view parent) {
      return parent == first || parents.contains(parent);
    }));
  }
  std::reverse(line.begin(), line.end());
  return line;
}

std::vector<std::string> files_of(const Repository& repository, const std::string& commit) {
  const std::string listed =
      repository.run_git({"ls-tree", "-rz", "--full-tree", "--name-only", commit}).value();
  const auto names = split(listed, '\0');
  return {names.begin(), names.end() - 1};
}

Diff diff_between(const Repository& repository, const std::string& base,
                  const std::optional<std::string>& candidate) {
  // Plumbing commands, because the user's git configuration cannot change their output format.
  std::vector<std::string> arguments{candidate ? "diff-tree" : "diff-index", "-U0", "-M",
                                     "--submodule=diff", base};
  if (candidate) arguments.push_back(*candidate);
  arguments.emplace_back("--");
  return Diff(repository.run_git(arguments).value());
}

}  // namespace hiwater
