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

HostLevel HostLevel::now() {
  return_freed_memory();
  HostLevel level{Unavailable{.detail = "/proc does not show this process"}, live_in_malloc()};
  HostSampler sampler(own_pid_in_proc(), HostSampler::Root::counted);
  // One sample at time 0, with a page-table scan if shared pages make the total uncertain.
  sampler.tick(0);
  sampler.resolve_uncertainty(0);
  const Resident& resident = sampler.ledger().tree_memory().levels();
  if (resident.total() > 0) level.resident = resident.anonymous + resident.shared;
  return level;
}

Reading<Bytes> HostLevel::growth_since(const HostLevel& before) const {
  if (!resident || !before.resident) return resident ? before.resident : resident;
  const Bytes growth =
      std::max(resident.value() - before.resident.value(), in_malloc - before.in_malloc);
  return growth > resolution ? growth : 0;
}

}  // namespace hiwater
