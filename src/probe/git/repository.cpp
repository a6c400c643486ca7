#include "probe/git/repository.hpp"

#include <algorithm>
#include "base/environment.hpp"
#include "base/read_file.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "base/write_file.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

std::string ask_git(std::vector<std::string> arguments) {
  // Without the flag, `status` takes the index lock from under the user's own git.
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  return std::string(trim(output_of(arguments).value_or("")));
}

}  // namespace

std::optional<Commit> look_up_commit(const std::string& revision) {
  if (revision.starts_with('-') || !repository_root()) return std::nullopt;
  const std::string found = ask_git({"rev-list", "--timestamp", "--max-count=1", revision, "--"});
  const auto time_and_hash = words(found);
  if (time_and_hash.size() != 2) return std::nullopt;
  return Commit{.hash = std::string(time_and_hash[1]),
                .unix_time = to_number<double>(time_and_hash[0]),
                .remote = without_credentials(ask_git({"config", "--get", "remote.origin.url"}))};
}

std::optional<Commit> current_commit() {
  std::optional<Commit> commit = look_up_commit("HEAD");
  if (!commit) return commit;
  commit->branch = ask_git({"symbolic-ref", "--quiet", "--short", "HEAD"});
  // CI services check out a commit, and name its branch themselves.
  for (const char* name : {"GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"}) {
    if (commit->branch.empty()) commit->branch = environment_variable(name).value_or("");
  }
  commit->dirty = !ask_git({"status", "--porcelain", "--untracked-files=no"}).empty();
  return commit;
}

std::vector<std::string> commits_oldest_first() {
  const std::string listed = ask_git({"rev-list", "--all", "--date-order", "--reverse"});
  const auto hashes = words(listed);
  return {hashes.begin(), hashes.end()};
}

std::vector<std::string> ancestry_of(const std::string& revision) {
  if (revision.starts_with('-') || !repository_root()) return {};
  const std::string listed = ask_git({"rev-list", revision, "--"});
  const auto hashes = words(listed);
  return {hashes.begin(), hashes.end()};
}

std::string default_branch() {
  const std::string name =
      ask_git({"symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"});
  return name.substr(name.find('/') + 1);
}

std::optional<std::string> repository_root() {
  // Looking for .git ourselves saves starting git, and works without it.
  for (std::string folder = absolute_path("."); folder.starts_with('/');
       folder.resize(folder.rfind('/'))) {
    if (path_exists(folder + "/.git")) return folder;
  }
  return std::nullopt;
}

std::string project_folder() {
  const auto root = repository_root();
  return root ? *root + "/.hiwater" : ".hiwater";
}

void make_project_folder(const std::string& folder) {
  if (path_exists(folder)) return;
  make_folder(folder);
  write_file(folder + "/.gitignore", "*\n");
}

}  // namespace hiwater
