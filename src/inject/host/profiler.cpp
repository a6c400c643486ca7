#include "inject/host/profiler.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <utility>

#include "inject/core/call_stack.hpp"
#include "inject/core/code_files.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/python_callers.hpp"
#include "inject/core/python_frames.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/core/scoped_file.hpp"
#include "inject/host/blocks.hpp"
#include "inject/host/cpu_sampler.hpp"
#include "inject/host/footprint.hpp"
#include "inject/host/hook_integrity.hpp"
#include "inject/host/python_allocator.hpp"
#include "phases/proc_text.hpp"

namespace hiwater::inject {
namespace {

std::int64_t current_rss_bytes() {
  std::int64_t pages = 0;
  with_private_descriptors([&] {
    // /proc/self/statm shows nothing once the main thread has ended.
    for (const char* path : {"/proc/self/statm", "/proc/thread-self/statm"}) {
      pages = phases::ProcText(path).number_after(" ");  // The second field.
      if (pages > 0) return;
    }
  });
  return pages * ::getpagesize();
}

/// This process's profiler. It is constant-initialised, and never destroyed.
class Profiler {
 public:
  /// Other libraries allocate before our constructor runs, so the first caller starts the profiler.
  void start_once() {
    if (has_started_.load(std::memory_order_relaxed) || has_started_.exchange(true)) return;
    check_for_a_sandbox();
    if (Guard::has_stopped()) return;
    with_trace_file(trace::control_file, 0, O_RDWR, [this](const ScopedFile& file) {
      control_ = reinterpret_cast<trace::Control*>(file.map(sizeof *control_));
    });
    void* page = ::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!control_ || !frame_tree() || page == MAP_FAILED) return;
    is_wiped_in_forks_ = ::madvise(page, 1, MADV_WIPEONFORK) == 0;
    is_on_ = static_cast<std::atomic<bool>*>(page);
    resume();
  }

  void resume() {
    // If hiwater was killed, nothing would remove a new blocks file.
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

  void stop_for_sandbox() {
    if (control_) control_->has_sandboxed_process = true;
    pause();
  }

  /// No lock is held across a fork, since allocators take theirs in their own atfork handlers.
  void after_fork() {
    if (!blocks_.is_open()) return;
    *is_on_ = false;
    mutex_ = PTHREAD_MUTEX_INITIALIZER;
    is_fork_ = true;
    blocks_.forget_file();
    sampler.reseed(nanoseconds());
    forget_python_callers();
    resume();
  }

  bool is_on() const {
    return is_on_ && is_on_.load()->load(std::memory_order_acquire) &&
           (is_wiped_in_forks_ || ::getpid() == pid_);
  }
  trace::Control& control() const { return *control_; }

  /// False in a child that shares its parent's memory, as after `vfork`.
  bool is_own_process() const { return is_on() && ::getpid() == pid_; }

  template <class Work>
  void with_blocks(Work work) {
    if (!is_on()) return;
    may_hold_mutex = true;
    if (lock()) {
      if (blocks_.is_open()) work(blocks_);
      ::pthread_mutex_unlock(&mutex_);
    }
    may_hold_mutex = false;
  }

  /// A thread that jumps out of `with_blocks` may leave the tables half changed.
  void abandon_mutex() {
    if (std::exchange(may_hold_mutex, false)) give_up();
  }

  void add(trace::Block block) {
    if (!is_on()) return;
    block.stack = capture_stack(Callers::included);
    check_for_python_exit();
    with_blocks([&](Blocks& blocks) {
      if (const int error = blocks.add(block)) control_->dropped_blocks_errno = error;
      // The work may go on after all: in other threads, or in a program that has ended its Python.
      constexpr std::uint64_t max_bytes_to_exit = std::uint64_t{16} << 20U;
      trace::BlocksHeader& header = blocks.header();
      if (header.is_exiting && is_python_running() && ::syscall(SYS_gettid) == pid_)
        allocated_before_exit_ += block.bytes();  // An exit handler may allocate freely.
      if (header.allocated_bytes > allocated_before_exit_ + max_bytes_to_exit)
        header.is_exiting = false;
    });
  }

  void set_exiting(bool is_exiting) {
    with_blocks([&](Blocks& blocks) {
      allocated_before_exit_ = blocks.header().allocated_bytes;
      blocks.header().is_exiting = is_exiting;
    });
  }

  void check_for_python_exit() {
    const bool is_exiting = is_python_exiting();
    if (was_python_exiting_ != is_exiting && was_python_exiting_.exchange(is_exiting) != is_exiting)
      set_exiting(is_exiting);
  }

  /// A peak ends with a release, so this is the last chance for a snapshot. RSS is checked at most
  /// once a millisecond, and only if the tracked bytes drop far enough: while blocks are merely
  /// being replaced, the peak has not ended.
  void before_release(std::uint64_t bytes) {
    check_for_python_exit();
    std::int64_t now = 0;
    bool is_falling = false;
    with_blocks([&](Blocks& blocks) {
      if (blocks.drop_after_release(bytes) < control_->min_drop_bytes) return;
      now = nanoseconds();
      is_falling = now - checked_at_nanoseconds_ > millisecond;
    });
    if (is_falling) {
      if (has_outgrown_headroom()) request_snapshot();
      // The check is published only now. Until then other threads make their own, since this thread
      // can be preempted at any point.
      with_blocks([&](Blocks& blocks) {
        checked_at_nanoseconds_ = now;
        blocks.reset_high_water_mark();
      });
    }
    wait_for_snapshots();
  }

  void check_hooks() {
    if (is_on() && has_lost_a_hook()) control_->has_lost_a_hook = true;
  }

  void before_exit() {
    check_hooks();
    // Copy-on-write faults do not raise a fork's RSS, so its minor faults bound what it has copied.
    rusage usage{};
    const bool may_have_copied = is_fork_ && ::getrusage(RUSAGE_SELF, &usage) == 0 &&
                                 usage.ru_minflt * ::getpagesize() > control_->headroom_bytes;
    if (may_have_copied) ++control_->fork_exits;
    if (may_have_copied || has_outgrown_headroom()) {
      request_snapshot();
      wait_for_snapshots();
    }
    with_blocks(
        [](Blocks& blocks) { blocks.header().is_exiting = blocks.header().has_exited = true; });
  }

  /// A failure is often followed by more, as the program retries or reports it. So one within 100
  /// ms of the previous failure is recorded only if it is over 16 times the recorded size.
  void after_failure(std::uint64_t bytes) {
    if (!is_on()) return;
    const trace::Offset stack = capture_stack(Callers::included);
    with_blocks([&](Blocks& blocks) {
      const std::int64_t now = nanoseconds();
      trace::Failure& last = blocks.header().failure;
      if (now - std::exchange(failed_at_nanoseconds_, now) <= 100 * millisecond &&
          bytes / 16 <= last.bytes)
        return;
      last = {bytes, stack, ++control_->failures};
      request_snapshot();  // Under the mutex, so that the next thread to fail waits too.
    });
    wait_for_snapshots();
  }

 private:
  /// Gives up after 2 s, and turns profiling off. A garbage collector may have suspended the thread
  /// that holds the mutex, and be calling `mmap` itself.
  bool lock() {
    if (::pthread_mutex_trylock(&mutex_) == 0) return true;
    for (int seconds = 0; seconds < 2; ++seconds) {  // Two waits, as a SIGSTOP may use up one.
      timespec deadline{};
      ::clock_gettime(CLOCK_REALTIME, &deadline);
      ++deadline.tv_sec;
      if (::pthread_mutex_timedlock(&mutex_, &deadline) == 0) return true;
    }
    give_up();
    return false;
  }

  void give_up() {
    *is_on_ = false;
    control_->dropped_blocks_errno = EDEADLK;
  }

  bool has_outgrown_headroom() {
    std::int64_t seen_bytes = INT64_MAX;
    with_blocks([&](Blocks& blocks) { seen_bytes = blocks.header().last_seen_rss_bytes; });
    const std::int64_t headroom_bytes = control_->headroom_bytes;
    // `ru_maxrss` needs no descriptor, and as an upper bound on RSS it usually decides.
    rusage usage{};
    if (::getrusage(RUSAGE_THREAD, &usage) == 0 && usage.ru_maxrss > 0 &&
        usage.ru_maxrss * 1024 - seen_bytes <= headroom_bytes)
      return false;
    return current_rss_bytes() - seen_bytes > headroom_bytes;
  }

  bool is_hiwater_listening() const {
    return control_->headroom_bytes != INT64_MAX &&
           control_->snapshot_request.is_listener_responsive();
  }

  void request_snapshot() {
    if (is_hiwater_listening()) control_->snapshot_request.submit();
  }

  /// Waits for pending snapshots, whichever thread or process requested them: the memory that they
  /// are meant to show may be what this thread is about to release.
  void wait_for_snapshots() {
    if (!is_on()) return;
    const std::uint32_t ticket = control_->snapshot_request.last_requested;
    if (control_->snapshot_request.is_acknowledged(ticket) || !is_hiwater_listening()) return;
    control_->snapshot_request.wait_for_acknowledgement(ticket, 2000 * millisecond);
  }

  static inline constinit thread_local bool may_hold_mutex = false;

  std::atomic<bool> has_started_ = false;
  std::atomic<bool> was_python_exiting_ = false;
  /// Points to a MADV_WIPEONFORK page, so that a fork that skips the atfork handlers reads false.
  std::atomic<std::atomic<bool>*> is_on_ = nullptr;
  bool is_wiped_in_forks_ = false;
  trace::Control* control_ = nullptr;
  pid_t pid_ = 0;
  bool is_fork_ = false;

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;  // Guards what follows.
  Blocks blocks_;
  std::uint64_t allocated_before_exit_ = 0;
  std::int64_t checked_at_nanoseconds_ = 0;
  std::int64_t failed_at_nanoseconds_ = 0;
};

constinit Profiler host_profiler;

std::uintptr_t address_value(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

/// Returns the tracked block at the address, or an empty block.
trace::Block prepare_to_free(void* address) {
  trace::Block block{};
  host_profiler.with_blocks([&](Blocks& blocks) {
    if (const trace::Block* tracked = blocks.find(address_value(address))) block = *tracked;
  });
  if (block.serial != 0) host_profiler.before_release(block.bytes());
  return block;
}

/// Stops tracking a block, unless its address has been reused for another since.
void untrack_block(void* address, std::uint64_t serial) {
  host_profiler.with_blocks([&](Blocks& blocks) {
    const trace::Block* tracked = blocks.find(address_value(address));
    if (tracked && tracked->serial == serial) blocks.remove(address_value(address));
  });
}

/// `exit` destroys its thread's thread-local objects before it runs any other handler.
void watch_for_exit() {
  using Destructor = void (*)(void*);
  static constinit Next<int(Destructor, void*, void*)> at_thread_exit("__cxa_thread_atexit_impl");
  const Destructor on_exit = [](void*) {
    if (Guard::has_stopped() || !host_profiler.is_own_process()) return;
    if (const HostGuard guard; guard) host_profiler.set_exiting(true);
  };
  at_thread_exit(on_exit, nullptr, &host_profiler);  // The last argument names this library.
}

[[gnu::destructor]] void finish_host_profiler() { on_process_exit(); }

}  // namespace

void* sample_allocation(void* block, std::size_t bytes, trace::Source source) {
  const HostGuard guard;
  if (!guard) return block;
  if (const Sampler::Choice choice = sampler.choose(bytes, nanoseconds); choice.is_chosen) {
    host_profiler.start_once();
    const std::int64_t began = nanoseconds();
    const auto weight = static_cast<std::uint32_t>(
        choice.weight == 0 ? 0 : choice.weight * footprint_of(source, block, bytes) / bytes);
    host_profiler.add(
        {.address = address_value(block), .size = bytes, .weight = weight, .source = source});
    if (!host_profiler.is_on() || !host_profiler.control().keeps_finest_sampling)
      sampler.add_overhead(nanoseconds() - began);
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
  return host_profiler.is_on() && host_profiler.control().is_overcommit_strict;
}

void after_failed_allocation(std::size_t bytes) {
  if (const HostGuard guard; guard) host_profiler.after_failure(bytes);
}

std::uint64_t before_release_of(void* block) {
  const HostGuard guard;
  return guard ? prepare_to_free(block).serial : 0;
}

void after_release_of(void* block, std::uint64_t serial) {
  if (serial == 0) return;
  if (const HostGuard guard; guard) untrack_block(block, serial);
}

void after_mmap(void* start, std::size_t bytes, trace::Source source, std::uint64_t file) {
  if (const HostGuard guard; guard) {
    host_profiler.start_once();
    host_profiler.add(
        {.address = address_value(start), .size = bytes, .file = file, .source = source});
  }
}

trace::Block before_munmap(void* start, std::size_t bytes) {
  trace::Block block{};
  if (const HostGuard guard; guard) {
    host_profiler.before_release(bytes);
    host_profiler.with_blocks(
        [&](Blocks& blocks) { block = blocks.unmap(address_value(start), bytes); });
  }
  return block;
}

void before_discard(std::size_t bytes) {
  if (const HostGuard guard; guard) {
    host_profiler.before_release(bytes);
    host_profiler.with_blocks([](Blocks& blocks) { ++blocks.header().discards; });
  }
}

void after_cpu_sample() {
  host_profiler.check_for_python_exit();
  host_profiler.check_hooks();
}

void abandon_interrupted_hook() {
  host_profiler.abandon_mutex();
  Guard::abandon_host_guard();
}

void on_process_exit() {
  // Before any thread-local storage is touched: the child of a `clone` may have none.
  if (Guard::has_stopped() || !host_profiler.is_own_process()) return;
  charge_remaining_time();
  if (const HostGuard guard; guard) host_profiler.before_exit();
}

void start_host_profiler() {
  const HostGuard guard;
  // A GPU runtime loads this library by itself if LD_PRELOAD was cleared. Then no hook is in place.
  if (has_memory_checker() || !(is_preloaded() || is_attached())) return;
  host_profiler.start_once();
  ::pthread_atfork(nullptr, nullptr, [] {
    const HostGuard in_child;
    if (!Guard::has_stopped()) host_profiler.after_fork();
  });
  host_profiler.check_hooks();
  if (host_profiler.is_on()) start_sampling_cpu_time(host_profiler.control());
  if (host_profiler.is_on() && is_preloaded()) watch_for_exit();
  // jemalloc and tcmalloc have an `operator new` of their own.
  const void* plain_new = next_definition("_Znwm");
  if (host_profiler.is_on() && plain_new &&
      module_at(plain_new).map == module_at(next_definition("malloc")).map)
    host_profiler.control().new_bypasses_malloc = true;
}

void stop_host_profiler_for_sandbox() {
  stop_sampling_cpu_time();
  host_profiler.stop_for_sandbox();
}

// Entry points for a process that loads this library itself. See trace/host/attachment.hpp.

HIWATER_EXPORT void hiwater_follow(bool is_on) {
  const HostGuard guard;
  note_unload();  // A `dlclose` may have gone unseen while the hooks were off.
  if (is_on) return host_profiler.resume();
  host_profiler.pause();
  unwrap_python_allocator();
}

/// Freeing a large block that was allocated before profiling began can end a peak too.
HIWATER_EXPORT void hiwater_attached_free(void* block) {
  if (block && !Blocks::may_hold(block)) {
    if (const std::uint64_t bytes = malloc_footprint_of(block, 0);
        bytes >= Sampler::max_stratum_bytes) {
      if (const HostGuard guard; guard) host_profiler.before_release(bytes);
    }
  }
  free_block(block);
}

HIWATER_EXPORT void hiwater_set_process_start(std::int64_t nanoseconds) {
  set_process_start(nanoseconds);
}

HIWATER_EXPORT void hiwater_exempt_thread() { Guard::exempt_this_thread(); }

HIWATER_EXPORT void* hiwater_next_definition(const char* name) { return next_definition(name); }

}  // namespace hiwater::inject
