#include "measure/gpu/poll.hpp"

namespace hiwater {

std::vector<DeviceIdentity> GpuPoller::identities() const {
  std::vector<DeviceIdentity> all;
  all.reserve(gpus_.size());
  for (const auto& gpu : gpus_) all.push_back(gpu->identity());
  return all;
}

std::vector<GpuPoll> GpuPoller::poll() {
  std::map<pid_t, GpuUser> listed;
  const auto identify = [&](const std::vector<GpuProcess>& processes) {
    std::vector<GpuUser> users;
    for (const GpuProcess& process : processes) {
      const auto known = known_.find(process.pid);
      users.push_back(
          known != known_.end()
              ? GpuUser{process, known->second.kinship, known->second.name}
              : GpuUser{process, kinship(process.pid, root_), process_name(process.pid)});
      listed[process.pid] = users.back();
    }
    return users;
  };

  // All the memory first, so that the sum over devices is as near to one moment as it can be.
  std::vector<GpuPoll> polls(gpus_.size());
  for (std::size_t i = 0; i < gpus_.size(); ++i) {
    const std::lock_guard lock(gpus_[i]->in_use());
    polls[i].used = gpus_[i]->memory_used();
    polls[i].users = gpus_[i]->processes().map(identify);
  }
  for (std::size_t i = 0; i < gpus_.size(); ++i) {
    const std::lock_guard lock(gpus_[i]->in_use());
    polls[i].utilization_percent = gpus_[i]->utilization_percent();
    polls[i].energy_joules = gpus_[i]->energy_joules();
    if (!polls[i].energy_joules) polls[i].power_watts = gpus_[i]->power_watts();
  }
  known_ = std::move(listed);
  return polls;
}

}  // namespace hiwater
