#include "trace/inject/shared_file.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "trace/liveness.hpp"

namespace hiwater::inject {
namespace {

using namespace trace;

const char* library_path = "";

// At load time, because dladdr takes the loader's lock, which must never come after ours.
[[gnu::constructor(101)]] void find_own_library() {
  if (Dl_info own{}; ::dladdr(&library_path, &own) != 0) library_path = own.dli_fname;
}

std::array<char, PATH_MAX> beside_library(const char* name) {
  std::array<char, PATH_MAX> path;
  const char* slash = std::strrchr(library_path, '/');
  const auto folder_length = static_cast<int>(slash ? slash - library_path : 0);
  std::snprintf(path.data(), path.size(), "%.*s/%s", folder_length, library_path, name);
  return path;
}

Offset no_room(int error) {
  mark_dropped(error);
  return 0;
}

}  // namespace

void mark_dropped(int error) {
  std::array<char, 32> marker;
  std::snprintf(marker.data(), marker.size(), "%s/%d", dropped_folder, error);
  ::mkdir(beside_library(marker.data()).data(), 0700);
}

/// -1 too if the file has been replaced by a later run's.
int SharedFile::open_file() const {
  const int file = ::open(beside_library(file_name).data(), O_RDWR | O_CLOEXEC);
  struct stat status {};
  if (file < 0 || inode_ == 0 || (::fstat(file, &status) == 0 && status.st_ino == inode_))
    return file;
  ::close(file);
  errno = ESTALE;
  return -1;
}

bool SharedFile::attach() {
  const int file = open_file();
  struct stat status {};
  void* mapping = file < 0 || ::fstat(file, &status) != 0
                      ? MAP_FAILED
                      : ::mmap(nullptr, most_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapping == MAP_FAILED) {
    mark_dropped(errno);
  } else {
    // The mapping keeps the open file, and so its lock, until exit or exec. A fork gets neither.
    ::madvise(mapping, most_bytes, MADV_DONTFORK);
    base_ = static_cast<char*>(mapping);
    inode_ = status.st_ino;
    lock();
    if (const Offset entry = append(sizeof(ProcessEntry)); entry != 0) {
      at<ProcessEntry>(entry) = {.next_running = header().running_processes,
                                 .pid = ::getpid(),
                                 .holds_lock = take_life_lock(file, entry)};
      header().running_processes = own_process_ = entry;
    }
    unlock();
  }
  if (file >= 0) ::close(file);
  return own_process_ != 0;
}

void SharedFile::lock() {
  if (::pthread_mutex_lock(&header().mutex) != EOWNERDEAD) return;
  // A process was killed in mid-change. Only its own entries and the total can be off.
  header().live_bytes = 0;
  for (Offset next = header().running_processes; next != 0;
       next = at<ProcessEntry>(next).next_running) {
    header().live_bytes += at<ProcessEntry>(next).live_bytes;
  }
  ::pthread_mutex_consistent(&header().mutex);
}

void SharedFile::unlock() { ::pthread_mutex_unlock(&header().mutex); }

Offset SharedFile::append(std::size_t bytes) {
  const std::uint64_t start = header().used;
  const std::uint64_t end = start + (bytes + 7) / 8 * 8;
  if (end > header().reserved) {
    // Space is claimed before it is touched: a full disk or a size limit would kill the target.
    const std::uint64_t wanted = end + growth_bytes;
    rlimit limit{};
    ::getrlimit(RLIMIT_FSIZE, &limit);
    if (wanted > most_bytes || wanted > limit.rlim_cur) return no_room(EFBIG);
    const int file = open_file();
    if (file < 0) return no_room(errno);
    const int error = ::posix_fallocate(file, off_t(start), off_t(wanted - start));
    ::close(file);
    if (error != 0) return no_room(error);
    header().reserved = wanted;
  }
  header().used = end;
  return static_cast<Offset>(start);
}

/// The driver frees what an ended process held, so that must not count towards a later peak.
void SharedFile::retire_ended_processes() {
  const int file = open_file();
  if (file < 0) return mark_dropped(errno);
  for (Offset* link = &header().running_processes; *link != 0;) {
    auto& process = at<ProcessEntry>(*link);
    if (*link == own_process_ || is_running(file, *link, process)) {
      link = &process.next_running;
      continue;
    }
    process.last_peak_number = header().peak_number;
    process.retired = true;
    header().live_bytes -= process.live_bytes;
    *link = process.next_running;
  }
  ::close(file);
}

void SharedFile::change_live(StackEntry& stack, Amount by) {
  Header& all = header();
  auto& own = at<ProcessEntry>(own_process_);
  if (all.live_bytes + by.bytes > all.peak_bytes && all.live_bytes != own.live_bytes) {
    retire_ended_processes();
  }
  if (stack.peak_number != all.peak_number) {
    stack.at_peak = stack.live;
    stack.peak_number = all.peak_number;
  }
  stack.live = {stack.live.bytes + by.bytes, stack.live.count + by.count};
  own.live_bytes += by.bytes;
  all.live_bytes += by.bytes;
  if (all.live_bytes > all.peak_bytes) {
    all.peak_bytes = all.live_bytes;
    ++all.peak_number;
  }
}

}  // namespace hiwater::inject
