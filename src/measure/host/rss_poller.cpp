#include "measure/host/rss_poller.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

#include "base/system/clock.hpp"
#include "base/system/nanoseconds.hpp"

namespace hiwater {
namespace {

/// A thread faults in about a mebibyte in that time.
constexpr double poll_interval_seconds = 0.0005;
/// The top of a spike comes straight after a steep rise, so polls are closer during one.
constexpr double rising_interval_seconds = 0.0001;
constexpr Bytes steep_rise_bytes = 128 * kib;
constexpr double max_core_fraction = 0.1;
/// With relative precision, the interval grows so that what is faulted in stays under 1% of the
/// RSS.
constexpr double rss_per_interval = 128 * mib;
constexpr double max_slowing = 8;

const Bytes bytes_per_page = ::sysconf(_SC_PAGESIZE);

/// From Linux 6.12, a thread with a short time slice preempts a busy one as soon as it wakes.
void ask_for_prompt_wakeups() {
  struct {  // The kernel's sched_attr, which glibc lacks.
    std::uint32_t size;
    std::uint32_t policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime;
    std::array<std::uint64_t, 2> deadline_and_period;
  } attributes{};
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = millisecond / 10;
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

Bytes RssBounds::possible_spike(Bytes resident, std::int64_t faults) {
  const Bytes before = std::exchange(resident_, resident);
  const std::int64_t new_faults = faults - std::exchange(faults_, faults);
  const bool was_rising =
      std::exchange(is_rising_, before >= 0 && resident - before > steep_rise_bytes);
  estimated_peak_ = resident;
  if (before < 0 || new_faults <= 0) return 0;
  // If RSS has fallen, it may first have kept growing by as many bytes per fault as before.
  const Bytes fault_bytes =
      resident < before ? std::max(bytes_per_fault_, bytes_per_page) : bytes_per_page;
  bytes_per_fault_ = (resident - before) / new_faults;
  const Bytes max_rss = before + new_faults * fault_bytes;
  if (max_rss > std::max(before, resident) + 4 * mib) return max_rss;
  if (was_rising) estimated_peak_ = std::max(estimated_peak_, max_rss);
  return 0;
}

RssPoller::RssPoller(std::function<void(const Poll&)> on_poll, Precision precision)
    : on_poll_(std::move(on_poll)),
      precision_(precision),
      ticker_([this](bool) { return tick(); }) {}

void RssPoller::follow(const std::set<pid_t>& pids) {
  const std::lock_guard lock(mutex_);
  std::erase_if(followed_, [&](const auto& entry) { return !pids.contains(entry.first); });
  if (followed_.size() == pids.size()) return;
  for (const pid_t pid : pids) {
    if (!followed_.contains(pid)) followed_.emplace(pid, Followed{Process(pid)});
  }
  poll_all();
  ticker_.wake_in(poll_interval_seconds);
}

void RssPoller::poll_now() {
  const std::lock_guard lock(mutex_);
  poll_all();
}

double RssPoller::cpu_seconds() {
  const std::lock_guard lock(mutex_);
  return cpu_seconds_;
}

void RssPoller::poll_all() {
  is_rising_ = false;
  smallest_rss_ = 0;
  for (auto& [pid, followed] : followed_) {
    const std::int64_t began_ns = nanoseconds();
    const std::optional<ProcessState> state = followed.process.state();
    const Bytes resident = state ? state->approximate_rss_pages * bytes_per_page : 0;
    if (resident <= 0) continue;
    smallest_rss_ = smallest_rss_ == 0 ? resident : std::min(smallest_rss_, resident);
    const Bytes spike = followed.bounds.possible_spike(resident, state->faults);
    is_rising_ = is_rising_ || followed.bounds.is_rising();
    on_poll_({pid, began_ns, resident, spike, followed.bounds.estimated_peak()});
  }
}

double RssPoller::tick() {
  const std::lock_guard lock(mutex_);
  if (cpu_seconds_ == 0) ask_for_prompt_wakeups();
  const double before = thread_cpu_seconds();
  poll_all();
  cpu_seconds_ = thread_cpu_seconds();
  if (followed_.empty()) return Ticker::forever;
  const double slowing =
      precision_ == Precision::relative
          ? std::clamp(double(smallest_rss_) / rss_per_interval, 1.0, max_slowing)
          : 1;
  if (is_rising_ && followed_.size() == 1) return slowing * rising_interval_seconds;
  // Cap the cost at that of a typical poll, so that one slow poll does not cause a long gap.
  const double cost = std::min(cpu_seconds_ - before, 50e-6 * double(followed_.size()));
  return std::max(slowing * poll_interval_seconds, cost / max_core_fraction);
}

}  // namespace hiwater
