#include "base/files/temporary_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/files/file_tree.hpp"
#include "base/files/read_file.hpp"
#include "base/system/environment.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

constexpr std::string_view folder_template = "hiwater-XXXXXX";
/// It marks a folder as ours, and is locked for as long as its maker or a fork of that lives.
constexpr const char* lock_name = "hiwater.lock";

Descriptor take_lock_in(const std::string& folder) {
  // It gets its name only once it is locked, or another hiwater could take the folder for
  // abandoned.
  const std::string draft = folder + "/draft";
  Descriptor lock(::open(draft.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (::flock(lock.number(), LOCK_EX | LOCK_NB) == 0)
    ::rename(draft.c_str(), fmt::format("{}/{}", folder, lock_name).c_str());
  return lock;
}

/// A server that sets its title overwrites its environment, but still has the libraries mapped.
bool is_used_by_any_process(const std::string& folder) {
  return std::ranges::any_of(list_numbered("/proc"), [&](int pid) {
    const auto names_it = [&](const char* file) {
      const auto text = read_file(fmt::format("/proc/{}/{}", pid, file));
      return text && text->find(folder + "/") != std::string::npos;
    };
    return names_it("environ") || names_it("maps");
  });
}

void remove_abandoned_folders(const std::string& parent) {
  for (const std::string& name : list_folder(parent)) {
    if (name.size() != folder_template.size() || !name.starts_with("hiwater-")) continue;
    const std::string folder = fmt::format("{}/{}", parent, name);
    struct stat status {};
    if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != ::geteuid())
      continue;
    const Descriptor lock(
        ::open(fmt::format("{}/{}", folder, lock_name).c_str(), O_RDWR | O_CLOEXEC));
    if (lock && ::flock(lock.number(), LOCK_EX | LOCK_NB) == 0 && !is_used_by_any_process(folder))
      remove_tree(folder);
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder(const SuitsParent& suits, const char* remedy) {
  for (const std::string& given : {environment_variable("TMPDIR").value_or(""), std::string("/tmp"),
                                   std::string("/var/tmp"), std::string("/dev/shm")}) {
    const std::string parent = absolute_path(given);
    path_ = fmt::format("{}/{}", parent, folder_template);
    if (given.empty() || (suits && !suits(parent)) || !::mkdtemp(path_.data())) continue;
    lock_ = take_lock_in(path_);
    remove_abandoned_folders(parent);
    return;
  }
  throw Error("cannot make a temporary folder", remedy);
}

void TemporaryFolder::remove() const {
  if (kept_ending_.empty()) return remove_tree(path_);
  for (const std::string& name : list_folder(path_)) {
    if (name != lock_name && !name.ends_with(kept_ending_)) remove_tree(path_of(name));
  }
}

}  // namespace hiwater
