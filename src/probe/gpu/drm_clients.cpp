#include "probe/gpu/drm_clients.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {
namespace {

// The several readings of one poll share a snapshot.
constexpr double snapshot_life_seconds = 0.002;

bool is_own_memory(const std::string& region) {
  return region.starts_with("vram") || region.starts_with("local");
}

}  // namespace

void DrmClients::focus_on(pid_t root) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(root_, root) == root) return;
  known_.clear();
  latest_.reset();
  search_budget_ = {0.003, 0.020};  // A tree is quick to search, and a late find can miss its peak.
}

std::vector<DrmClients::Opening> DrmClients::every_opening() {
  std::vector<pid_t> pids = root_ ? descendants_of(*root_) : list_numbered(proc_);
  if (root_) pids.insert(pids.begin(), *root_);
  std::vector<Opening> openings;
  some_were_closed_to_us_ = false;
  for (const pid_t pid : pids) {
    errno = 0;
    const std::vector<int> descriptors = list_numbered(fmt::format("{}/{}/fdinfo", proc_, pid));
    if (errno == EACCES && !root_) some_were_closed_to_us_ = true;
    for (const int descriptor : descriptors) openings.push_back({pid, descriptor});
  }
  return openings;
}

void DrmClients::refresh() {
  const double began = monotonic_seconds();
  const double cpu_before = thread_cpu_seconds();
  const bool searching = !latest_ || search_budget_.allows(began);
  const std::vector<Opening> openings = searching ? every_opening() : known_;
  known_.clear();
  std::vector<DrmClient> clients;
  std::set<std::pair<std::string, std::string>> counted;
  for (const Opening& opening : openings) {
    const auto text =
        read_file(fmt::format("{}/{}/fdinfo/{}", proc_, opening.pid, opening.descriptor));
    auto client = text ? parse_fdinfo(text.value()) : std::nullopt;
    if (!client) continue;
    known_.push_back(opening);
    client->pid = opening.pid;
    if (client->id.empty()) client->id = fmt::format("pid {}", opening.pid);
    if (counted.emplace(client->pci_address, client->id).second)
      clients.push_back(std::move(*client));
  }
  if (searching) search_budget_.spend(began, thread_cpu_seconds() - cpu_before);
  latest_ = Snapshot{monotonic_seconds(), std::move(clients), some_were_closed_to_us_};
}

DrmClients::Snapshot DrmClients::of_device(const std::string& pci_address) {
  const std::lock_guard lock(mutex_);
  if (!latest_ || monotonic_seconds() - latest_->seconds > snapshot_life_seconds) refresh();
  Snapshot snapshot = *latest_;
  std::erase_if(snapshot.clients, [&](auto& client) { return client.pci_address != pci_address; });
  return snapshot;
}

std::vector<GpuProcess> processes_among(const std::vector<DrmClient>& clients, bool integrated) {
  std::vector<GpuProcess> processes;
  for (const DrmClient& client : clients) {
    if (processes.empty() || processes.back().pid != client.pid) {
      processes.push_back({client.pid, Unavailable{Unavailable::Cause::not_supported,
                                                   "this kernel's fdinfo gives no sizes"}});
    }
    Reading<Bytes>& total = processes.back().bytes;
    for (const auto& [region, bytes] : client.resident) {
      // amdgpu's "cpu" is memory that the device cannot reach just now.
      const bool counts = is_own_memory(region) || (integrated && region != "cpu");
      total = (total ? total.value() : 0) + (counts ? bytes : 0);
    }
  }
  return processes;
}

bool has_own_memory(const std::vector<DrmClient>& clients) {
  return std::any_of(clients.begin(), clients.end(), [](const DrmClient& client) {
    return std::any_of(client.resident.begin(), client.resident.end(),
                       [](const auto& region) { return is_own_memory(region.first); });
  });
}

}  // namespace hiwater
