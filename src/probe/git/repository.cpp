#include "probe/git/repository.hpp"

#include <fmt/format.h>

#include "base/files/read_file.hpp"
#include "base/if_known.hpp"
#include "base/system/environment.hpp"
#include "base/system/subprocess.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

Repository::Hashes hashes_in(const std::string& listed) {
  const auto hashes = words(listed);
  return {hashes.begin(), hashes.end()};
}

std::string first_nonempty_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = environment_variable(name).value_or(""); !value.empty()) return value;
  }
  return "";
}

/// GitHub has no variable for this, so a pull request counts as a fork's if its source branch is
/// main, master or has the target's name. GitLab names both projects.
bool is_from_a_fork() {
  const std::string head = first_nonempty_variable({"GITHUB_HEAD_REF"});
  return (!head.empty() && (head == first_nonempty_variable({"GITHUB_BASE_REF"}) ||
                            head == "main" || head == "master")) ||
         first_nonempty_variable({"CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"}) !=
             first_nonempty_variable({"CI_MERGE_REQUEST_PROJECT_PATH"});
}

/// CI services check out a detached HEAD and give the branch in a variable. A fork's branch gets a
/// prefix, so that its main is not mistaken for this repository's.
std::string branch_from_ci() {
  const std::string name =
      first_nonempty_variable({"GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"});
  return is_from_a_fork() ? "fork:" + name : name;
}

}  // namespace

Repository::Repository(std::string folder) : folder_(std::move(folder)) {
  for (std::string above = absolute_path(folder_); !root_ && above.starts_with('/');
       above.resize(above.rfind('/'))) {
    if (path_exists(above + "/.git")) root_ = above;
  }
}

Reading<std::string> Repository::run_git(const std::vector<std::string>& arguments,
                                         const std::vector<std::string>& settings,
                                         const std::vector<std::string>& environment) const {
  const std::string& subcommand = arguments.front();
  std::vector<std::string> line = environment;
  if (!line.empty()) line.insert(line.begin(), "env");
  // Without the flag, `status` takes the index lock, which can fail the user's own git commands.
  line.insert(line.end(), {"git", "--no-optional-locks", "-C", folder_});
  for (const std::string& setting : settings) line.insert(line.end(), {"-c", setting});
  line.insert(line.end(), arguments.begin(), arguments.end());
  ProgramOutput output = output_of(line);
  if (output.out.ends_with('\n')) output.out.pop_back();
  if (output.exit_status == 0) return std::move(output.out);
  if (!output.exit_status) return Unavailable{.detail = output.err};
  const std::string_view message = trim(output.err);
  if (message.empty())
    return Unavailable{.detail =
                           fmt::format("git {} exited with {}", subcommand, *output.exit_status)};
  return Unavailable{
      .detail = fmt::format("git {}: {}", subcommand, message.substr(0, message.find('\n')))};
}

Reading<std::string> Repository::list_revisions(const std::string& revision,
                                                std::vector<std::string> flags) const {
  if (!root_) return Unavailable{.detail = "this is no git repository"};
  if (revision.starts_with('-'))
    return Unavailable{.detail = fmt::format("'{}' is no revision", revision)};
  flags.insert(flags.begin(), "rev-list");
  flags.insert(flags.end(), {revision, "--"});
  return run_git(flags);
}

Reading<Commit> Repository::look_up(const std::string& revision) const {
  const Reading<std::string> found = list_revisions(revision, {"--timestamp", "--max-count=1"});
  if (!found) return found.why();
  const auto time_and_hash = words(found.value());
  if (time_and_hash.size() != 2)
    return Unavailable{.detail = fmt::format("'{}' names no commit", revision)};
  Commit commit{std::string(time_and_hash[1]), to_number<double>(time_and_hash[0])};
  if (const auto remote = run_git({"config", "--get", "remote.origin.url"}))
    commit.remote = without_credentials(remote.value());
  return commit;
}

Reading<Commit> Repository::checked_out() const {
  Reading<Commit> head = look_up("HEAD");
  if (!head) {
    // A repository with no commits yet is not an error.
    if (root_ && !run_git({"rev-parse", "--git-dir"})) git_error_ = head.why().detail;
    const auto hash = first_nonempty_variable({"GITHUB_SHA", "CI_COMMIT_SHA"});
    return hash.empty() ? head : Commit{.hash = hash, .branch = branch_from_ci()};
  }
  Commit commit = std::move(head).value();
  commit.branch = if_known(run_git({"symbolic-ref", "--quiet", "--short", "HEAD"})).value_or("");
  if (commit.branch.empty() || is_from_a_fork()) commit.branch = branch_from_ci();
  // If `status` fails, assume changes, so that results are not recorded as the clean commit's.
  const Reading<std::string> changes = run_git({"status", "--porcelain", "--untracked-files=no"});
  commit.dirty = !changes || !changes->empty();
  if (!changes) git_error_ = changes.why().detail;
  return commit;
}

std::optional<std::string> Repository::git_warning() const {
  if (git_error_.empty()) return std::nullopt;
  std::string text = "the commit is not known for sure, as " + git_error_;
  if (git_error_.find("dubious ownership") != std::string::npos)
    text += "; run: git config --global --add safe.directory " + shell_quoted({*root_});
  return text;
}

Reading<std::vector<std::string>> Repository::subjects(const std::string& after,
                                                       const std::string& last) const {
  return list_revisions(after + ".." + last, {"--oneline", "--no-merges"})
      .map([](const std::string& lines) {
        std::vector<std::string> found;
        for (const std::string_view line : split(lines, '\n')) {
          if (!line.empty()) found.emplace_back(line.substr(line.find(' ') + 1));
        }
        return found;
      });
}

const Reading<Repository::Hashes>& Repository::all_commits() const {
  if (!all_commits_)
    all_commits_ = run_git({"rev-list", "--all", "--date-order", "--reverse"}).map(hashes_in);
  return *all_commits_;
}

Reading<Repository::Hashes> Repository::ancestry_of(const std::string& revision) const {
  return list_revisions(revision, {}).map(hashes_in);
}

Reading<Repository::Hashes> Repository::first_parents_of(const std::string& revision) const {
  return list_revisions(revision, {"--first-parent"}).map(hashes_in);
}

Reading<std::string> Repository::default_branch() const {
  return run_git({"symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"})
      .map([](const std::string& name) { return name.substr(name.find('/') + 1); });
}

}  // namespace hiwater
