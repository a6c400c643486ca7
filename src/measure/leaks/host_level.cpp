#include "measure/leaks/host_level.hpp"

#include <dlfcn.h>

#include "base/system/freed_memory.hpp"
#include "measure/host/sampler.hpp"
#include "probe/host/proc_view.hpp"

namespace hiwater {
namespace {

/// Returns 0 before glibc 2.33, which has only `mallinfo`, whose counts wrap at 4 GiB.
Bytes live_in_malloc() {
  struct Counts {
    std::size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks,
        keepcost;
  };
  static const auto mallinfo2 = reinterpret_cast<Counts (*)()>(::dlsym(RTLD_DEFAULT, "mallinfo2"));
  const Counts counts = mallinfo2 ? mallinfo2() : Counts{};
  return static_cast<Bytes>(counts.uordblks + counts.hblkhd);
}

}  // namespace

Reading<HostLevel> HostLevel::now(Bytes object_bytes) {
  return_freed_memory();
  const Bytes malloc_bytes = live_in_malloc();
  HostSampler sampler(own_pid_in_proc(), HostSampler::Root::counted);
  // One sample at time 0, with a page-table scan if shared pages make the total uncertain.
  sampler.tick(0);
  sampler.resolve_uncertainty(0);
  const Resident& pages = sampler.ledger().tree_memory().levels();
  if (pages.total() <= 0) return Unavailable{.detail = "/proc does not show this process"};
  return HostLevel{{pages.anonymous + pages.shared, malloc_bytes, object_bytes}};
}

Bytes HostLevel::growth_since(const HostLevel& before) const {
  Bytes growth = 0;
  for (std::size_t kind = 0; kind < count_kinds; ++kind)
    growth = std::max(growth, counts[kind] - before.counts[kind]);
  return growth;
}

}  // namespace hiwater
