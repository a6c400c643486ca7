#include "inject/host/thread_timers.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "inject/core/scoped_file.hpp"
#include "phases/proc_text.hpp"

namespace hiwater::inject::timers {
namespace {

/// Lives on MADV_WIPEONFORK pages, so that it is empty in a child, however that was forked.
struct TimerTable {
  static constexpr int vacant = 0;
  static constexpr int deleted = -1;  // Its thread still has the slot.

  std::atomic<pid_t> pid;
  std::atomic<Slot> slots_used;
  std::array<std::atomic<int>, 4096> entries;  // `vacant`, `deleted`, or the timer's id plus one.
};

TimerTable* timer_table = nullptr;

/// The limit, `ulimit -i`, covers all of the user's processes together. No timer is created once a
/// quarter of it is in use. Reading the usage costs more than a timer, so it is done for 1 in 16.
bool has_room_in_signal_queue(trace::Control& control) {
  constexpr std::uint32_t timers_between_checks = 16;
  rlimit limit{};
  if (::getrlimit(RLIMIT_SIGPENDING, &limit) != 0 ||
      limit.rlim_cur < rlim_t{16} * timers_between_checks)
    return false;
  if (control.timers_requested++ % timers_between_checks == 0) {
    with_private_descriptors([&] {
      const auto in_use = phases::ProcText("/proc/self/status").number_after("\nSigQ:");
      control.is_signal_queue_crowded = rlim_t(in_use) + timers_between_checks > limit.rlim_cur / 4;
    });
  }
  return !control.is_signal_queue_crowded;
}

void delete_timer(Slot slot, int replacement) {
  std::atomic<int>& entry = timer_table->entries[slot];
  int known = entry;
  while (known != TimerTable::vacant && !entry.compare_exchange_weak(known, replacement)) continue;
  if (known > 0) ::syscall(SYS_timer_delete, known - 1);
}

}  // namespace

bool open_table() {
  if (!timer_table) {
    void* pages = ::mmap(nullptr, sizeof *timer_table, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || ::madvise(pages, sizeof *timer_table, MADV_WIPEONFORK) != 0)
      return false;
    timer_table = static_cast<TimerTable*>(pages);
  }
  timer_table->pid = ::getpid();
  return true;
}

bool has_table() { return timer_table && timer_table->pid == ::getpid(); }

std::optional<Slot> create(trace::Control& control, int signal) {
  if (!has_room_in_signal_queue(control)) return std::nullopt;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = static_cast<pid_t>(::syscall(SYS_gettid));
  int timer = 0;
  if (::syscall(SYS_timer_create, control.cpu_clock, &event, &timer) != 0) return std::nullopt;
  for (Slot slot = 0; slot < timer_table->entries.size(); ++slot) {
    int entry = timer_table->entries[slot].load(std::memory_order_relaxed);
    if (entry != TimerTable::vacant ||
        !timer_table->entries[slot].compare_exchange_strong(entry, timer + 1))
      continue;
    Slot used = timer_table->slots_used;
    while (used <= slot && !timer_table->slots_used.compare_exchange_weak(used, slot + 1)) continue;
    return slot;
  }
  ::syscall(SYS_timer_delete, timer);
  return std::nullopt;
}

void arm(Slot slot, std::int64_t period, std::int64_t first_delay) {
  const itimerspec schedule{{0, period}, {0, period == 0 ? 0 : first_delay}};
  if (const int entry = timer_table->entries[slot]; entry > 0)
    ::syscall(SYS_timer_settime, entry - 1, 0, &schedule, nullptr);
}

void remove(Slot slot) { delete_timer(slot, TimerTable::vacant); }

void arm_all(std::int64_t period) {
  for (Slot slot = 0; slot < timer_table->slots_used; ++slot) arm(slot, period, period);
}

void remove_all() {
  for (Slot slot = 0; slot < timer_table->slots_used; ++slot)
    delete_timer(slot, TimerTable::deleted);
}

}  // namespace hiwater::inject::timers
