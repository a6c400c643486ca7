#include "measure/gpu/poll.hpp"

#include <algorithm>

#include "base/system/clock.hpp"

namespace hiwater {

/// The list may lag behind used memory, so it is read twice after each change, and every 0.5 s.
bool GpuPoller::UserList::is_stale(const Reading<Bytes>& used_now, double seconds) {
  const bool moved = !used_now || used != used_now.value();
  used = used_now ? std::optional(used_now.value()) : std::nullopt;
  polls_since_change = moved ? 1 : std::min(polls_since_change + 1, 3);
  return polls_since_change <= 2 || !processes || seconds - read_at_seconds >= 0.5;
}

std::vector<DeviceIdentity> GpuPoller::identities() const {
  std::vector<DeviceIdentity> all;
  all.reserve(gpus_.size());
  for (const auto& gpu : gpus_) all.push_back(gpu->identity());
  return all;
}

std::vector<GpuPoll> GpuPoller::poll(ListRefresh refresh) {
  std::map<pid_t, GpuUser> listed;
  const auto identify = [&](const std::vector<GpuProcess>& processes) {
    std::vector<GpuUser> found;
    for (const GpuProcess& process : processes) {
      const auto known = known_.find(process.pid);
      found.push_back(
          known != known_.end()
              ? GpuUser{process, known->second.kinship, known->second.name}
              : GpuUser{process, kinship(process.pid, root_), process_name(process.pid)});
      listed[process.pid] = found.back();
    }
    return found;
  };

  // Read all the memory first, so that the sum over devices is as nearly simultaneous as possible.
  std::vector<GpuPoll> polls(gpus_.size());
  for (std::size_t i = 0; i < gpus_.size(); ++i) {
    const std::lock_guard lock(gpus_[i]->mutex());
    polls[i].used = gpus_[i]->memory_used();
    polls[i].counts_by_client = gpus_[i]->counts_by_client();
    UserList& list = lists_[i];
    if (const double now = monotonic_seconds();
        list.is_stale(polls[i].used, now) || refresh == ListRefresh::always) {
      list.processes = gpus_[i]->processes();
      list.read_at_seconds = now;
    }
    polls[i].users = list.processes.map(identify);
  }
  for (std::size_t i = 0; i < visible_; ++i) {
    const std::lock_guard lock(gpus_[i]->mutex());
    polls[i].utilization_percent = gpus_[i]->utilization_percent();
    polls[i].energy_joules = gpus_[i]->energy_joules();
    if (!polls[i].energy_joules) polls[i].power_watts = gpus_[i]->power_watts();
  }
  known_ = std::move(listed);
  return polls;
}

}  // namespace hiwater
