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
/// Marks a folder as hiwater's. It stays locked while the creator, or a fork of it, is alive.
constexpr const char* lock_name = "hiwater.lock";

Descriptor take_lock_in(const std::string& folder) {
  // Lock first and rename afterwards, or another hiwater could find an unlocked lock file and
  // remove the folder as abandoned.
  const std::string temporary_name = folder + "/draft";
  Descriptor lock(::open(temporary_name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (::flock(lock.number(), LOCK_EX | LOCK_NB) == 0)
    ::rename(temporary_name.c_str(), fmt::format("{}/{}", folder, lock_name).c_str());
  return lock;
}

/// Checks `maps` as well as `environ`: a server that sets its process title overwrites its
/// environment, but still has the injected libraries mapped.
bool is_used_by_any_process(const std::string& folder) {
  return std::ranges::any_of(list_numbered("/proc"), [&](int pid) {
    const auto mentions_folder = [&](const char* file) {
      const auto text = read_file(fmt::format("/proc/{}/{}", pid, file));
      return text && text->find(folder + "/") != std::string::npos;
    };
    return mentions_folder("environ") || mentions_folder("maps");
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

TemporaryFolder::TemporaryFolder(const ParentFilter& is_suitable, const char* remedy) {
  for (const std::string& given : {environment_variable("TMPDIR").value_or(""), std::string("/tmp"),
                                   std::string("/var/tmp"), std::string("/dev/shm")}) {
    const std::string parent = absolute_path(given);
    path_ = fmt::format("{}/{}", parent, folder_template);
    if (given.empty() || (is_suitable && !is_suitable(parent)) || !::mkdtemp(path_.data()))
      continue;
    lock_ = take_lock_in(path_);
    remove_abandoned_folders(parent);
    return;
  }
  throw Error("cannot make a temporary folder", remedy);
}

void TemporaryFolder::remove() const {
  if (kept_suffix_.empty()) return remove_tree(path_);
  // The lock file stays too, so that a later hiwater removes the folder once no process uses it.
  for (const std::string& name : list_folder(path_)) {
    if (name != lock_name && !name.ends_with(kept_suffix_)) remove_tree(path_of(name));
  }
}

}  // namespace hiwater
