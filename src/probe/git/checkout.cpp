#include "probe/git/checkout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/files/file_tree.hpp"
#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/if_known.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// A repository to copy files from: the user's, or one of its submodules.
struct Origin {
  std::string git_folder;
  std::string work_folder;  // May not exist.

  /// Given `other_tree`, git uses that work tree and its index, and runs no hooks.
  Reading<std::string> try_run_git(const std::vector<std::string>& arguments,
                                   const std::string& other_tree = {}) const {
    if (other_tree.empty())
      return Repository("/").run_git(arguments, {}, {"GIT_DIR=" + git_folder, "GIT_WORK_TREE=/"});
    return Repository(other_tree)
        .run_git(arguments,
                 {"core.sparseCheckout=false", "core.splitIndex=false",
                  "core.fsmonitor=", "core.hooksPath=/dev/null", "submodule.recurse=false"},
                 {"GIT_DIR=" + git_folder, "GIT_WORK_TREE=" + other_tree,
                  "GIT_INDEX_FILE=" + other_tree + "/.git/index"});
  }

  std::string run_git(const std::vector<std::string>& arguments,
                      const std::string& other_tree = {}) const {
    return try_run_git(arguments, other_tree).value();
  }

  /// Resolves a path inside .git. Git must be asked, since linked worktrees share most of .git.
  std::string path_of(const std::string& part) const {
    return run_git({"rev-parse", "--git-path", part});
  }
};

std::optional<Origin> origin_at(const std::string& work_folder) {
  const auto git_folder =
      Repository("/").run_git({"rev-parse", "--resolve-git-dir", work_folder + "/.git"});
  return git_folder ? std::optional(Origin{git_folder.value(), work_folder}) : std::nullopt;
}

void init_repository(const Origin& origin, const std::string& commit, const std::string& folder) {
  const std::string git = folder + "/.git/";
  make_folder(git + "objects/info");
  make_folder(git + "refs");
  write_file(git + "HEAD", commit + "\n");
  write_file(git + "objects/info/alternates", origin.path_of("objects") + "\n");
  write_file(git + "config",
             commit.size() > 40
                 ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
                 : "[core]\nrepositoryformatversion = 0\n");
  const std::string tags =
      origin.run_git({"for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"});
  if (!tags.empty()) write_file(git + "packed-refs", tags + "\n");
  if (const std::string shallow = origin.path_of("shallow"); path_exists(shallow))
    copy_file(shallow, git + "shallow");
}

/// Finds a repository that has the submodule's commit `wanted_commit`: in the work tree, or in
/// .git/modules under the submodule's name, which may differ from its path.
std::optional<Origin> submodule_of(const Origin& origin, const std::string& commit,
                                   const std::string& path, const std::string& wanted_commit) {
  const std::string work_folder = origin.work_folder + "/" + path;
  std::vector<std::optional<Origin>> candidates{origin_at(work_folder)};
  const std::string listed =
      if_known(origin.try_run_git({"config", "-zl", "--blob", commit + ":.gitmodules"}))
          .value_or("");
  const std::string_view start = "submodule.";
  const std::string end = ".path\n" + path;
  for (std::string_view entry : split(listed, '\0')) {
    if (!entry.starts_with(start) || !entry.substr(start.size()).ends_with(end)) continue;
    entry = entry.substr(start.size(), entry.size() - start.size() - end.size());
    candidates.emplace_back(Origin{origin.path_of(fmt::format("modules/{}", entry)), work_folder});
  }
  for (const auto& candidate : candidates) {
    if (candidate && candidate->try_run_git({"cat-file", "-e", wanted_commit})) return candidate;
  }
  return std::nullopt;
}

class Copier {
 public:
  explicit Copier(std::string root) : root_(std::move(root)) {}

  /// `prefix` is a submodule's path with a trailing slash, or empty for the top repository.
  void copy_commit(const Origin& origin, const std::string& commit, const std::string& prefix) {
    const std::string folder = root_ + "/" + prefix;
    init_repository(origin, commit, folder);
    origin.run_git({"read-tree", "--reset", "-u", commit}, folder);
    const std::string listed = origin.run_git({"ls-tree", "-rz", "--full-tree", commit});
    for (const std::string_view entry : split(listed, '\0')) {
      if (entry.empty()) continue;
      const auto mode_type_hash = words(entry.substr(0, entry.find('\t')));
      const std::string path(entry.substr(entry.find('\t') + 1));
      const std::string hash(mode_type_hash.at(2));
      if (mode_type_hash[1] != "commit") {
        checkout_.files.push_back(prefix + path);
      } else if (const auto submodule = submodule_of(origin, commit, path, hash)) {
        copy_commit(*submodule, hash, fmt::format("{}{}/", prefix, path));
      } else {
        checkout_.missing_submodules.push_back(prefix + path);
      }
    }
  }

  void copy_working_tree(const Origin& origin, const std::string& prefix) {
    const std::string folder = root_ + "/" + prefix;
    const std::string head = origin.run_git({"rev-parse", "HEAD"});
    const std::string listed =
        Repository(origin.work_folder)
            .run_git({"ls-files", "-zco", "--exclude-standard"}, {}, env_unset_flags())
            .value();
    init_repository(origin, head, folder);
    origin.run_git({"read-tree", head}, folder);
    const auto names = split(listed, '\0');
    std::vector<std::string> links;
    // A file with a conflict is listed for each of its versions.
    for (const std::string_view name : std::set(names.begin(), names.end() - 1)) {
      const std::string path = normal_path(std::string(name));
      const std::string from = origin.work_folder + "/" + path;
      struct stat status {};
      // The index may list files under a folder that has become a symlink. Do not copy through it.
      const auto lies_below = [&](const std::string& link) { return path.starts_with(link); };
      if (std::ranges::any_of(links, lies_below) || ::lstat(from.c_str(), &status) != 0) continue;
      if (S_ISLNK(status.st_mode)) links.push_back(path + "/");
      if (!S_ISDIR(status.st_mode)) {
        copy_file(from, folder + path);
        checkout_.files.push_back(prefix + path);
      } else if (const auto inner = origin_at(from);
                 inner && inner->try_run_git({"rev-parse", "HEAD"})) {
        copy_working_tree(*inner, fmt::format("{}{}/", prefix, path));
      }
    }
    // Marks untracked files as intent-to-add, so that a diff shows them. Failure is harmless.
    [[maybe_unused]] const auto added =
        Repository(folder).run_git({"add", "-AN"}, {"core.hooksPath=/dev/null"}, env_unset_flags());
  }

  Checkout take() && { return std::move(checkout_); }

 private:
  static std::vector<std::string> env_unset_flags() {
    std::vector<std::string> flags = variables_that_locate_git();
    for (std::string& name : flags) name.insert(0, "-u");
    return flags;
  }

  std::string root_;
  Checkout checkout_;
};

}  // namespace

std::vector<std::string> variables_that_locate_git() {
  return {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"};
}

Checkout check_out(const Repository& repository, const std::string& revision,
                   const std::string& folder) {
  const Origin origin{repository.run_git({"rev-parse", "--absolute-git-dir"}).value(),
                      repository.root().value()};
  Copier copier(folder);
  if (revision == working_tree) {
    copier.copy_working_tree(origin, "");
  } else {
    copier.copy_commit(origin, revision, "");
  }
  return std::move(copier).take();
}

}  // namespace hiwater
