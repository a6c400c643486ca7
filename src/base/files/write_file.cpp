#include "base/files/write_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "base/system/thread_id.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

Error cannot_write(const std::string& path) {
  const char* remedy = errno == ENOENT                      ? "create its folder first"
                       : errno == ENOSPC || errno == EDQUOT ? "free some space"
                       : errno == EFBIG ? "raise the limit on the size of files, `ulimit -f`"
                                        : "choose another path";
  return Error(fmt::format("cannot write '{}': {}", path, system_message()), remedy);
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash + 1);
}

/// Resolves symbolic links in the part of the path that exists.
std::string weakly_canonical(const std::string& path) {
  if (path_exists(path) || path.empty()) return absolute_path(path);
  const std::string folder = folder_of(path);
  return weakly_canonical(folder.size() > 1 ? folder.substr(0, folder.size() - 1) : folder) + "/" +
         file_name(path);
}

}  // namespace

/// /dev/stdout counts as a stream even if it leads to a regular file, which others also write to.
bool is_stream(const std::string& path) {
  struct stat status {};
  return path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  if (::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0)
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  return weakly_canonical(a) == weakly_canonical(b);
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count >= 0) {
      text.remove_prefix(count);
    } else if (errno == EAGAIN) {  // The measured command may leave a shared stream non-blocking.
      pollfd writable{descriptor, POLLOUT, 0};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void require_writable(const std::string& path) {
  if (path == "-") return;
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (path.empty() || (!exists && errno != ENOENT)) throw cannot_write(path);
  errno = EISDIR;
  if (exists && S_ISDIR(status.st_mode)) throw cannot_write(path);
  if (::access((exists ? path : folder_of(path)).c_str(), W_OK) != 0) throw cannot_write(path);
}

FileWriter::FileWriter(std::string path, const std::string& temporary_folder)
    : path_(std::move(path)) {
  const std::string target = absolute_path(path_);
  if (is_stream(path_) || ::access(folder_of(target).c_str(), W_OK) != 0) {
    file_ = open_for_appending(path_, Existing::replace);
    return;
  }
  temporary_path_ =
      fmt::format("{}/{}{}-{}", temporary_folder.empty() ? folder_of(target) : temporary_folder,
                  temporary_file_prefix, thread_id(), monotonic_seconds());
  file_ =
      Descriptor(::open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_) throw cannot_write(path_);
  if (struct stat old{}; ::stat(target.c_str(), &old) == 0) ::fchmod(file_.number(), old.st_mode);
}

FileWriter::~FileWriter() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void FileWriter::write(std::string_view text) {
  if (!write_all(file_.number(), text)) throw cannot_write(path_);
}

void FileWriter::finish() {
  if (!temporary_path_.empty() &&
      ::rename(temporary_path_.c_str(), absolute_path(path_).c_str()) != 0)
    throw cannot_write(path_);
  temporary_path_.clear();
}

void write_file(const std::string& path, std::string_view text,
                const std::string& temporary_folder) {
  FileWriter file(path, temporary_folder);
  file.write(text);
  file.finish();
}

Descriptor open_for_appending(const std::string& path, Existing existing) {
  const int truncate_flag = existing == Existing::replace && !is_stream(path) ? O_TRUNC : 0;
  const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | truncate_flag;
  Descriptor file(path == "-" ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                              : ::open(path.c_str(), flags, 0666));
  if (!file) throw cannot_write(path);
  return file;
}

void append_to_file(const std::string& path, std::string_view text) {
  if (!write_all(open_for_appending(path, Existing::keep).number(), text)) throw cannot_write(path);
}

void make_folder(const std::string& path) {
  if (path_exists(path)) return;
  if (const std::size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0)
    make_folder(path.substr(0, slash));
  if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw cannot_write(path);
}

}  // namespace hiwater
