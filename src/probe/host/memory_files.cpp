#include "probe/host/memory_files.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "probe/host/process.hpp"

namespace hiwater {

std::map<FileId, Bytes> memory_files_of(pid_t pid) {
  std::map<FileId, Bytes> files;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      ::opendir(fmt::format("/proc/{}/fd", pid).c_str()), ::closedir);
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    // Check the name first, since a `stat` of any other file could hang on a network file system.
    std::array<char, 16> start{};
    if (::readlinkat(::dirfd(folder.get()), entry->d_name, start.data(), start.size()) < 0)
      continue;
    const std::string_view name(start.data(), start.size());
    if (!name.starts_with("/memfd:") && !name.starts_with("/dev/shm/")) continue;
    struct stat file {};
    if (::fstatat(::dirfd(folder.get()), entry->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
      files[{file.st_dev, file.st_ino}] = Bytes{file.st_blocks} * 512;
  }
  return files;
}

bool SharedMemoryWatch::has_moved() {
  const auto text = meminfo_.read();
  const Bytes now = size_field(text.value_or(""), "Shmem:").value_or(0);
  if (level_ && std::abs(now - *level_) < 256 * kib) return false;
  level_ = now;
  return true;
}

}  // namespace hiwater
