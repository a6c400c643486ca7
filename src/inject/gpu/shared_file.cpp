#include "inject/gpu/shared_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

#include "inject/core/pooled_stack.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {
namespace {

using namespace trace;

[[gnu::noinline]] void create_dropped_marker(int error) {
  ::mkdir(beside_library(dropped_prefix, error).data(), 0700);
}

Offset fail_append(int error) {
  mark_dropped(error);
  return 0;
}

/// Updates the statistics that detect growth. It must run before `stack.live` changes.
void note_history(StackEntry& stack, std::uint64_t tick, Amount by) {
  if (stack.allocations == 0) {
    stack.floors = Floors::starting_at(tick);
    stack.first_allocated_nanoseconds = nanoseconds();
  }
  stack.floors.record_level(stack.live.bytes, tick);
  if (by.count < 0) {
    if (stack.released_nanoseconds == 0) stack.released_nanoseconds = nanoseconds();
    return;
  }
  ++stack.allocations;
  stack.highest_bytes = std::max(stack.highest_bytes, stack.live.bytes + by.bytes);
  stack.last_allocated_nanoseconds = nanoseconds();
  stack.released_nanoseconds = 0;
}

}  // namespace

void mark_dropped(int error) {
  // The error being reported may be the lack of a pooled stack.
  if (!on_pooled_stack([&] { create_dropped_marker(error); })) create_dropped_marker(error);
}

Header* sandboxed_header() {
  static std::atomic<bool> has_tried;
  static std::atomic<Header*> header;
  if (!has_tried.exchange(true)) {
    on_pooled_stack([] {
      header = reinterpret_cast<Header*>(
          ScopedFile(beside_library(file_name).data()).map(sizeof(Header)));
    });
  }
  return header;
}

/// Whether the file is the trace that we mapped, and not a later run's. If not, errno says why.
bool SharedFile::is_ours(const ScopedFile& file) const {
  struct stat status {};
  if (!file || ::fstat(file.descriptor(), &status) != 0) return false;
  errno = ESTALE;
  return status.st_ino == inode_;
}

bool SharedFile::attach() {
  int error = ENOMEM;
  with_trace_file(file_name, 0, O_RDWR, [&](const ScopedFile& file) {
    struct stat status {};
    if (file && ::fstat(file.descriptor(), &status) == 0) base_ = file.map(max_trace_bytes);
    error = errno;
    inode_ = status.st_ino;
  });
  if (!base_) {
    mark_dropped(error);
    return false;
  }
  ::madvise(base_, max_trace_bytes, MADV_DONTFORK);
  lock();
  if (const Offset entry = append(sizeof(ProcessEntry)); entry != 0) {
    at<ProcessEntry>(entry) = {.next_running = header().running_processes,
                               .liveness = lock_liveness(entry)};
    header().running_processes = own_process_ = entry;
  }
  unlock();
  return own_process_ != 0;
}

/// The mapping keeps the file open, and so locked, until exit or exec. A fork does not inherit it.
Liveness SharedFile::lock_liveness(Offset entry) const {
  Liveness liveness{::getpid(), false};
  with_trace_file(file_name, 0, O_RDWR, [&](const ScopedFile& file) {
    char* page = is_ours(file) ? file.map(1) : nullptr;
    if (!page) return;
    ::madvise(page, 1, MADV_DONTFORK);
    liveness = take_liveness_lock(file.descriptor(), entry);
  });
  return liveness;
}

void SharedFile::lock() {
  if (::pthread_mutex_lock(&header().mutex) != EOWNERDEAD) return;
  // The owner was killed during an update. Only its own entries and the totals can be wrong.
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
    if (wanted > max_trace_bytes) return fail_append(EFBIG);
    int error = ENOMEM;
    with_trace_file(file_name, 0, O_RDWR, [&](const ScopedFile& file) {
      error = is_ours(file) ? file.reserve_space(start, wanted) : errno;
    });
    if (error != 0) return fail_append(error);
    header().reserved = wanted;
  }
  header().used = end;
  return static_cast<Offset>(start);
}

/// The driver frees an ended process's memory, so its bytes must not count towards a later peak.
void SharedFile::retire_ended_processes() {
  with_trace_file(file_name, 0, O_RDWR, [this](const ScopedFile& file) {
    if (!is_ours(file)) return mark_dropped(errno);
    for (Offset* link = &header().running_processes; *link != 0;) {
      auto& process = at<ProcessEntry>(*link);
      if (*link == own_process_ || is_running(file.descriptor(), *link, process.liveness)) {
        link = &process.next_running;
        continue;
      }
      process.final_serials = header().snapshot_serials;
      process.retired = true;
      for (std::size_t tier = 0; tier < tier_count; ++tier)
        header().live_bytes[tier] -= process.live_bytes[tier];
      *link = process.next_running;
    }
  });
}

void SharedFile::change_total(Tier tier, std::int64_t by) {
  Header& totals = header();
  std::int64_t& own = at<ProcessEntry>(own_process_).live_bytes[tier];
  std::int64_t& live = totals.live_bytes[tier];
  if (live + by > totals.peak_bytes[tier] && live != own) retire_ended_processes();
  own += by;
  live += by;
  const bool is_new_peak = live > totals.peak_bytes[tier];
  if (is_new_peak) totals.peak_bytes[tier] = live;
  if (tier == reserve_tier) return;
  if (is_new_peak) ++totals.snapshot_serials[tier == api_tier ? api_peak : block_peak];
  phases::change_level(tier == api_tier ? phases::traced : phases::pooled, by);
}

/// Runs at the first allocation, not at start-up, since a worker often chooses its GPU later.
ProcessEntry& SharedFile::note_devices() {
  auto& own = at<ProcessEntry>(own_process_);
  if (own.tick == 0) {
    own.visible_devices.read_environment();
    own.pool_settings = PoolSettings::from_environment();
  }
  return own;
}

void SharedFile::change_live(StackEntry& stack, Amount by) {
  for (std::size_t kind = 0; kind < snapshot_kind_count; ++kind) {
    if (stack.saved[kind].number != header().snapshot_serials[kind])
      stack.saved[kind] = {stack.live, header().snapshot_serials[kind]};
  }
  ProcessEntry& process = note_devices();
  if (by.count != 0) note_history(stack, by.count > 0 ? ++process.tick : process.tick, by);
  // Reading the CPU clock takes a system call, so it is not done at every allocation.
  if (stack.last_allocated_nanoseconds > process.cpu_read_at_nanoseconds + 10 * millisecond) {
    process.cpu_read_at_nanoseconds = stack.last_allocated_nanoseconds;
    process.cpu_nanoseconds = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
  }
  stack.live = {stack.live.bytes + by.bytes, stack.live.count + by.count};
  change_total(stack.key.tier, by.bytes);
  if (stack.key.is_plain_buffer()) change_total(block_tier, by.bytes);
}

void SharedFile::note_failure(FailedAllocation failure) {
  retire_ended_processes();
  failure.process = own_process_;
  failure.tick = note_devices().tick;
  failure.nanoseconds = nanoseconds();
  const bool is_pool_failure = failure.pool != Pool::none;
  header().failures[is_pool_failure ? 1 : 0] = failure;
  ++header().snapshot_serials[is_pool_failure ? block_failure : api_failure];
}

}  // namespace hiwater::inject
