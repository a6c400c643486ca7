#include "inject/host/profiler.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdlib>
#include <utility>

#include "inject/core/call_stack.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/own_file.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/host/blocks.hpp"
#include "inject/host/cpu_sampler.hpp"

namespace hiwater::inject {
namespace {

std::int64_t resident_bytes() {
  std::int64_t pages = 0;
  with_own_descriptors([&] {
    // The first shows nothing once the main thread has ended.
    for (const char* path : {"/proc/self/statm", "/proc/thread-self/statm"}) {
      std::array<char, 64> text{};
      if (::read(OwnFile(path, O_RDONLY).number(), text.data(), text.size() - 1) <= 0) continue;
      const char* second_field = std::strchr(text.data(), ' ');
      pages = second_field ? std::strtoll(second_field, nullptr, 10) : 0;
      if (pages > 0) return;
    }
  });
  return pages * ::getpagesize();
}

/// That of this process. It is made before any constructor runs, and never destroyed.
class Profiler {
 public:
  /// Libraries allocate before our constructor has run, so whoever comes first does this.
  void start_once() {
    if (has_started_.load(std::memory_order_relaxed) || has_started_.exchange(true)) return;
    check_for_a_sandbox();
    if (Guard::has_stopped()) return;
    with_own_file(trace::control_file, 0, O_RDWR, [this](const OwnFile& file) {
      control_ = reinterpret_cast<trace::Control*>(file.map(sizeof *control_));
    });
    void* page = ::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!control_ || !frame_tree() || page == MAP_FAILED) return;
    is_wiped_in_forks_ = ::madvise(page, 1, MADV_WIPEONFORK) == 0;
    is_on_ = static_cast<std::atomic<bool>*>(page);
    resume();
  }

  void resume() {
    // Nobody would remove the files of a hiwater that was killed.
    if (blocks_.is_open() || !is_on_ || control_->snapshot_request.has_listener_died()) return;
    pid_ = ::getpid();
    const int error = blocks_.open();
    *is_on_ = error == 0;
    if (error != 0) control_->not_instrumented_errno = error;
  }

  void pause() {
    with_blocks([this](Blocks& blocks) {
      *is_on_ = false;
      blocks.close();
    });
  }

  void leave_to_its_sandbox() {
    if (control_) control_->has_sandboxed_process = true;
    pause();
  }

  /// No lock is held across a fork, since allocators take theirs in handlers of their own.
  void after_fork() {
    if (!blocks_.is_open()) return;
    *is_on_ = false;
    mutex_ = PTHREAD_MUTEX_INITIALIZER;
    is_fork_ = true;
    blocks_.forget_file();
    sampler.reseed(nanoseconds());
    resume();
  }

  bool is_on() const {
    return is_on_ && is_on_.load()->load(std::memory_order_acquire) &&
           (is_wiped_in_forks_ || ::getpid() == pid_);
  }
  trace::Control& control() const { return *control_; }

  /// False in a child that shares our memory, as one of `vfork` does.
  bool is_of_this_process() const { return is_on() && ::getpid() == pid_; }

  template <class Work>
  void with_blocks(Work work) {
    if (!is_on() || !lock()) return;
    if (blocks_.is_open()) work(blocks_);
    ::pthread_mutex_unlock(&mutex_);
  }

  void add(trace::Block block) {
    if (!is_on()) return;
    block.stack = capture_stack();
    with_blocks([&](Blocks& blocks) {
      if (const int error = blocks.add(block)) control_->dropped_blocks_errno = error;
    });
  }

  /// A peak ends with a release, so that is the last moment at which to look at it. While blocks
  /// are only being replaced by others, it has not ended.
  void before_release(std::uint64_t bytes) {
    std::int64_t now = 0;
    bool is_falling = false;
    with_blocks([&](Blocks& blocks) {
      if (blocks.fall_with(bytes) < control_->least_fall) return;
      now = nanoseconds();
      is_falling = now - checked_at_ > millisecond;
    });
    if (is_falling) {
      if (has_outgrown_headroom()) ask_for_a_look();
      // Only now may other threads rely on this check. Until then they make their own, since this
      // one can lose its core at any point.
      with_blocks([&](Blocks& blocks) {
        checked_at_ = now;
        blocks.forget_highest();
      });
    }
    await_looks();
  }

  void before_exit() {
    // A fork's copies do not show in its size.
    rusage usage{};
    const bool may_have_copied = is_fork_ && ::getrusage(RUSAGE_SELF, &usage) == 0 &&
                                 usage.ru_minflt * ::getpagesize() > control_->headroom;
    if (may_have_copied) ++control_->forks_leaving;
    if (may_have_copied || has_outgrown_headroom()) {
      ask_for_a_look();
      await_looks();
    }
    with_blocks([](Blocks& blocks) { blocks.header().has_exited = true; });
  }

  /// One failure brings others like it, as the program tries again or makes its report.
  void after_failure(std::uint64_t bytes) {
    if (!is_on()) return;
    const trace::Offset stack = capture_stack();
    with_blocks([&](Blocks& blocks) {
      const std::int64_t now = nanoseconds();
      trace::Failure& last = blocks.header().failure;
      if (now - std::exchange(failed_at_, now) <= 100 * millisecond && bytes / 16 <= last.bytes)
        return;
      last = {bytes, stack, ++control_->failures};
      ask_for_a_look();  // Under the lock, so that a thread that fails next waits for it too.
    });
    await_looks();
  }

 private:
  /// A garbage collector may have stopped the thread that has the lock, and be calling `mmap`. Then
  /// the profile ends, and the program goes on.
  bool lock() {
    if (::pthread_mutex_trylock(&mutex_) == 0) return true;
    for (int seconds = 0; seconds < 2; ++seconds) {  // The whole process may be stopped for one.
      timespec deadline{};
      ::clock_gettime(CLOCK_REALTIME, &deadline);
      ++deadline.tv_sec;
      if (::pthread_mutex_timedlock(&mutex_, &deadline) == 0) return true;
    }
    *is_on_ = false;
    control_->dropped_blocks_errno = EDEADLK;
    return false;
  }

  bool has_outgrown_headroom() {
    std::int64_t seen = INT64_MAX;
    with_blocks([&](Blocks& blocks) { seen = blocks.header().resident_seen; });
    const std::int64_t headroom = control_->headroom;
    // The kernel's peak needs no descriptor, and mostly settles it.
    rusage usage{};
    if (::getrusage(RUSAGE_THREAD, &usage) == 0 && usage.ru_maxrss > 0 &&
        usage.ru_maxrss * 1024 - seen <= headroom)
      return false;
    return resident_bytes() - seen > headroom;
  }

  bool is_anyone_listening() const {
    return control_->headroom != INT64_MAX && control_->snapshot_request.is_worth_waiting_for();
  }

  void ask_for_a_look() {
    if (is_anyone_listening()) control_->snapshot_request.ring();
  }

  /// Whoever has asked, what it wants to be seen may be ours.
  void await_looks() {
    if (!is_on()) return;
    const std::uint32_t ticket = control_->snapshot_request.asked;
    if (control_->snapshot_request.has_answered(ticket) || !is_anyone_listening()) return;
    control_->snapshot_request.await_answer(ticket, 2000 * millisecond);
  }

  std::atomic<bool> has_started_ = false;
  /// On a page that the kernel zeroes in a child, in case it was forked with no handlers.
  std::atomic<std::atomic<bool>*> is_on_ = nullptr;
  bool is_wiped_in_forks_ = false;
  trace::Control* control_ = nullptr;
  pid_t pid_ = 0;
  bool is_fork_ = false;

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;  // Guards what follows.
  Blocks blocks_;
  std::int64_t checked_at_ = 0;
  std::int64_t failed_at_ = 0;
};

constinit Profiler profiler;

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

/// With the allocator's rounding, and glibc's header. For the smallest that is most of it.
std::uint64_t footprint_of(void* block, std::size_t bytes) {
  static constinit Next<void*(std::size_t)> allocate("malloc");
  static constinit Next<std::size_t(void*)> usable_size("malloc_usable_size");
  static constinit Next<const char*()> of_glibc("gnu_get_libc_version");
  static std::atomic<int> header_bytes = INT_MIN;  // -1 if the allocator cannot be asked.
  if (header_bytes.load(std::memory_order_relaxed) == INT_MIN) {
    const link_map* allocator = module_at(allocate.address()).map;
    const int header = allocator == module_at(of_glibc.address()).map ? sizeof bytes : 0;
    header_bytes = allocator == module_at(usable_size.address()).map ? header : -1;
  }
  return header_bytes < 0 ? bytes : std::max(usable_size(block), bytes) + header_bytes;
}

/// The block that was followed at that address, or an empty one.
trace::Block before_freeing(void* address) {
  trace::Block block{};
  profiler.with_blocks([&](Blocks& blocks) {
    if (const trace::Block* known = blocks.find(number_of(address))) block = *known;
  });
  if (block.serial != 0) profiler.before_release(block.bytes());
  return block;
}

void forget(void* address, std::uint64_t serial) {
  if (serial == 0) return;
  profiler.with_blocks([&](Blocks& blocks) {
    const trace::Block* known = blocks.find(number_of(address));
    if (known && known->serial == serial) blocks.remove(number_of(address));
  });
}

[[gnu::constructor]] void at_load() {
  const HostGuard guard;
  if (has_memory_checker()) return;
  profiler.start_once();
  ::pthread_atfork(nullptr, nullptr, [] {
    const HostGuard in_child;
    if (!Guard::has_stopped()) profiler.after_fork();
  });
  if (profiler.is_on()) start_sampling_cpu_time(profiler.control());
  // jemalloc and tcmalloc have an `operator new` of their own.
  const void* plain_new = next_definition("_Znwm");
  if (profiler.is_on() && plain_new &&
      module_at(plain_new).map == module_at(next_definition("malloc")).map)
    profiler.control().new_bypasses_malloc = true;
}

[[gnu::destructor]] void at_exit() { exiting(); }

}  // namespace

void* consider(void* block, std::size_t bytes, trace::Source source) {
  const HostGuard guard;
  if (!guard) return block;
  if (const Sampler::Choice choice = sampler.choose(bytes, nanoseconds); choice.is_chosen) {
    profiler.start_once();
    const std::int64_t began = nanoseconds();
    const bool has_overhead = choice.weight != 0 && source != trace::Source::arrow_heap;
    const auto weight = static_cast<std::uint32_t>(
        has_overhead ? choice.weight * footprint_of(block, bytes) / bytes : choice.weight);
    profiler.add({.address = number_of(block), .size = bytes, .weight = weight, .source = source});
    sampler.spent(nanoseconds() - began);
  }
  return block;
}

bool small_requests_can_fail() {
  const HostGuard guard;
  if (has_memory_checker() || Guard::has_stopped()) return false;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      return true;
  }
  return profiler.is_on() && profiler.control().is_overcommit_strict;
}

void request_failed(std::size_t bytes) {
  if (const HostGuard guard; guard) profiler.after_failure(bytes);
}

void freeing(void* block) {
  if (const HostGuard guard; guard) forget(block, before_freeing(block).serial);
}

std::uint64_t moving(void* block) {
  const HostGuard guard;
  return guard ? before_freeing(block).serial : 0;
}

void moved(void* block, std::uint64_t serial) {
  if (const HostGuard guard; guard) forget(block, serial);
}

void mapped(void* start, std::size_t bytes, trace::Source source, std::uint64_t file) {
  if (const HostGuard guard; guard) {
    profiler.start_once();
    profiler.add({.address = number_of(start), .size = bytes, .file = file, .source = source});
  }
}

trace::Block unmapping(void* start, std::size_t bytes) {
  trace::Block block{};
  if (const HostGuard guard; guard) {
    profiler.before_release(bytes);
    profiler.with_blocks([&](Blocks& blocks) { block = blocks.unmap(number_of(start), bytes); });
  }
  return block;
}

void discarding(std::size_t bytes) {
  if (const HostGuard guard; guard) {
    profiler.before_release(bytes);
    profiler.with_blocks([](Blocks& blocks) { ++blocks.header().discards; });
  }
}

void exiting() {
  // Before any thread-local storage is touched: the child of a `clone` may have none.
  if (Guard::has_stopped() || !profiler.is_of_this_process()) return;
  charge_the_last_moments();
  if (const HostGuard guard; guard) profiler.before_exit();
}

void before_seccomp_filter() {
  stop_sampling_cpu_time();
  profiler.leave_to_its_sandbox();
}

// For a process that loads this library itself. See trace/host/attachment.hpp.

HIWATER_EXPORT void hiwater_follow(bool is_on) {
  const HostGuard guard;
  note_unload();  // While it was not hooked.
  is_on ? profiler.resume() : profiler.pause();
}

/// The release of a large block from before the profile can end a peak too.
HIWATER_EXPORT void hiwater_attached_free(void* block) {
  if (block && !Blocks::may_hold(block)) {
    if (const std::uint64_t bytes = footprint_of(block, 0); bytes >= Sampler::most_stratum) {
      if (const HostGuard guard; guard) profiler.before_release(bytes);
    }
  }
  free_block(block);
}

HIWATER_EXPORT void hiwater_exempt_thread() { Guard::exempt_this_thread(); }

HIWATER_EXPORT void* hiwater_next_definition(const char* name) { return next_definition(name); }

}  // namespace hiwater::inject
