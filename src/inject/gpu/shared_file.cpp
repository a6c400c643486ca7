#include "inject/gpu/shared_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "inject/core/own_stack.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {
namespace {

using namespace trace;

[[gnu::noinline]] void make_marker(int error) {
  ::mkdir(beside_library(dropped_prefix, error).data(), 0700);
}

Offset no_room(int error) {
  mark_dropped(error);
  return 0;
}

/// Before the change is made.
void note_history(StackEntry& stack, std::uint64_t tick, Amount by) {
  if (stack.allocations == 0) {
    stack.floors = Floors::born_at(tick);
    stack.first_allocated = nanoseconds();
  }
  stack.floors.hold(stack.live.bytes, tick);
  if (by.count < 0) {
    if (stack.released == 0) stack.released = nanoseconds();
    return;
  }
  ++stack.allocations;
  stack.highest_bytes = std::max(stack.highest_bytes, stack.live.bytes + by.bytes);
  stack.last_allocated = nanoseconds();
  stack.released = 0;
}

}  // namespace

void mark_dropped(int error) {
  // The lack of a stack may be the very trouble.
  if (!on_own_stack([&] { make_marker(error); })) make_marker(error);
}

Header* header_for_a_sandbox() {
  static std::atomic<bool> has_tried;
  static std::atomic<Header*> header;
  if (!has_tried.exchange(true)) {
    on_own_stack([] {
      header =
          reinterpret_cast<Header*>(OwnFile(beside_library(file_name).data()).map(sizeof(Header)));
    });
  }
  return header;
}

/// False too if the file has been replaced by a later run's.
bool SharedFile::is_ours(const OwnFile& file) const {
  struct stat status {};
  if (!file || ::fstat(file.number(), &status) != 0) return false;
  errno = ESTALE;
  return status.st_ino == inode_;
}

bool SharedFile::attach() {
  int error = ENOMEM;
  with_own_file(file_name, 0, O_RDWR, [&](const OwnFile& file) {
    struct stat status {};
    if (file && ::fstat(file.number(), &status) == 0) base_ = file.map(most_bytes);
    error = errno;
    inode_ = status.st_ino;
  });
  if (!base_) {
    mark_dropped(error);
    return false;
  }
  ::madvise(base_, most_bytes, MADV_DONTFORK);
  lock();
  if (const Offset entry = append(sizeof(ProcessEntry)); entry != 0) {
    at<ProcessEntry>(entry) = {.next_running = header().running_processes,
                               .life = lock_for_life(entry)};
    header().running_processes = own_process_ = entry;
  }
  unlock();
  return own_process_ != 0;
}

/// A mapping keeps the open file, and so its lock, until exit or exec. A fork gets neither.
Life SharedFile::lock_for_life(Offset entry) const {
  Life life{::getpid(), false};
  with_own_file(file_name, 0, O_RDWR, [&](const OwnFile& file) {
    char* page = is_ours(file) ? file.map(1) : nullptr;
    if (!page) return;
    ::madvise(page, 1, MADV_DONTFORK);
    life = take_life_lock(file.number(), entry);
  });
  return life;
}

void SharedFile::lock() {
  if (::pthread_mutex_lock(&header().mutex) != EOWNERDEAD) return;
  // A process was killed in mid-change. Only its own entries and the total can be off.
  header().live_bytes = {};
  for (Offset next = header().running_processes; next != 0;
       next = at<ProcessEntry>(next).next_running) {
    for (std::size_t tier = 0; tier < tier_count; ++tier)
      header().live_bytes[tier] += at<ProcessEntry>(next).live_bytes[tier];
  }
  ::pthread_mutex_consistent(&header().mutex);
}

void SharedFile::unlock() { ::pthread_mutex_unlock(&header().mutex); }

Offset SharedFile::append(std::size_t bytes) {
  const std::uint64_t start = header().used;
  const std::uint64_t end = start + (bytes + 7) / 8 * 8;
  if (end > header().reserved) {
    const std::uint64_t wanted = end + growth_bytes;
    if (wanted > most_bytes) return no_room(EFBIG);
    int error = ENOMEM;
    with_own_file(file_name, 0, O_RDWR, [&](const OwnFile& file) {
      error = is_ours(file) ? file.claim(start, wanted) : errno;
    });
    if (error != 0) return no_room(error);
    header().reserved = wanted;
  }
  header().used = end;
  return static_cast<Offset>(start);
}

/// The driver frees what an ended process held, so that must not count towards a later peak.
void SharedFile::retire_ended_processes() {
  with_own_file(file_name, 0, O_RDWR,
                [this](const OwnFile& file) { retire_ended_processes(file); });
}

void SharedFile::retire_ended_processes(const OwnFile& file) {
  if (!is_ours(file)) return mark_dropped(errno);
  for (Offset* link = &header().running_processes; *link != 0;) {
    auto& process = at<ProcessEntry>(*link);
    if (*link == own_process_ || is_running(file.number(), *link, process.life)) {
      link = &process.next_running;
      continue;
    }
    process.last_moments = header().moments;
    process.retired = true;
    for (std::size_t tier = 0; tier < tier_count; ++tier)
      header().live_bytes[tier] -= process.live_bytes[tier];
    *link = process.next_running;
  }
}

void SharedFile::change_total(Tier tier, std::int64_t by) {
  Header& all = header();
  std::int64_t& own = at<ProcessEntry>(own_process_).live_bytes[tier];
  std::int64_t& live = all.live_bytes[tier];
  if (live + by > all.peak_bytes[tier] && live != own) retire_ended_processes();
  own += by;
  live += by;
  const bool is_a_peak = live > all.peak_bytes[tier];
  if (is_a_peak) all.peak_bytes[tier] = live;
  if (tier == of_reserves) return;
  if (is_a_peak) ++all.moments[tier == of_api ? api_peak : block_peak];
  phases::change_level(tier == of_api ? phases::traced : phases::pooled, by);
}

/// Not at the start, since a worker often chooses its GPU once it runs.
ProcessEntry& SharedFile::note_devices() {
  auto& own = at<ProcessEntry>(own_process_);
  if (own.tick == 0)
    std::strncpy(own.visible_devices.data(), visible_devices(), own.visible_devices.size() - 1);
  return own;
}

void SharedFile::change_live(StackEntry& stack, Amount by) {
  for (std::size_t moment = 0; moment < moment_count; ++moment) {
    if (stack.saved[moment].number != header().moments[moment])
      stack.saved[moment] = {stack.live, header().moments[moment]};
  }
  std::uint64_t& tick = note_devices().tick;
  if (by.count != 0) note_history(stack, by.count > 0 ? ++tick : tick, by);
  stack.live = {stack.live.bytes + by.bytes, stack.live.count + by.count};
  change_total(stack.key.tier, by.bytes);
  if (stack.key.is_a_plain_buffer()) change_total(of_blocks, by.bytes);
}

void SharedFile::note_failure(FailedAllocation failure) {
  retire_ended_processes();
  failure.process = own_process_;
  failure.tick = note_devices().tick;
  failure.nanoseconds = nanoseconds();
  const bool is_of_a_pool = failure.pool != Pool::none;
  header().failures[is_of_a_pool ? 1 : 0] = failure;
  ++header().moments[is_of_a_pool ? block_failure : api_failure];
}

}  // namespace hiwater::inject
