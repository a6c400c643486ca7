// Turns ROCTx ranges into phases. ROCTx is a shared library, so a preload can interpose its calls.
// Each call is forwarded, so that a profiler still sees it.

#include <pthread.h>

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "inject/core/table.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {
namespace {

constexpr std::uint64_t roctx_domain = 4;

/// Maps the real library's ids of started ranges to phase tickets.
class StartedRanges {
 public:
  void add(std::uint64_t range, phases::Ticket ticket) {
    lock();
    const bool is_kept = ticket != 0 && tickets_.put({range + 1, ticket});
    unlock();
    if (!is_kept) phases::end(ticket);
  }

  phases::Ticket take(std::uint64_t range) {
    lock();
    Started* started = tickets_.find(range + 1);
    const phases::Ticket ticket = started ? started->ticket : 0;
    if (started) tickets_.erase(started);
    unlock();
    return ticket;
  }

 private:
  struct Started {
    std::uint64_t key;
    phases::Ticket ticket;
  };

  /// The mutex is held across a fork, so that the child's table is consistent.
  static void lock() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ::pthread_once(&once, [] { ::pthread_atfork(lock, unlock, unlock); });
    ::pthread_mutex_lock(&mutex);
  }
  static void unlock() { ::pthread_mutex_unlock(&mutex); }

  static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Table<Started, InForks::inherited> tickets_;
};

constinit StartedRanges started_ranges;

}  // namespace

HIWATER_EXPORT int roctxRangePushA(const char* name) {
  static constinit Next<int(const char*)> next(__func__);
  phases::push(name ? name : "", roctx_domain);
  return next.address() ? next(name) : phases::depth_in(roctx_domain) - 1;
}

HIWATER_EXPORT int roctxRangePop() {
  static constinit Next<int()> next(__func__);
  const int depth = phases::pop(roctx_domain);
  return next.address() ? next() : depth;
}

HIWATER_EXPORT std::uint64_t roctxRangeStartA(const char* name) {
  static constinit Next<std::uint64_t(const char*)> next(__func__);
  const phases::Ticket ticket = phases::start(name ? name : "");
  const std::uint64_t range = next.address() ? next(name) : ticket;
  started_ranges.add(range, ticket);
  return range;
}

HIWATER_EXPORT void roctxRangeStop(std::uint64_t range) {
  static constinit Next<void(std::uint64_t)> next(__func__);
  phases::end(started_ranges.take(range));
  if (next.address()) next(range);
}

}  // namespace hiwater::inject
