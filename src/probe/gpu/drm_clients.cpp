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
constexpr double snapshot_max_age_seconds = 0.002;

bool is_dedicated_region(const std::string& region) {
  return region.starts_with("vram") || region.starts_with("local");
}

}  // namespace

void DrmClients::focus_on(pid_t root) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(root_, root) == root) return;
  known_.clear();
  latest_.reset();
  search_budget_ = {0.003, 0.020};  // A tree is quick to search, and a delay can miss a peak.
}

std::vector<DrmClients::OpenDescriptor> DrmClients::all_open_descriptors() {
  std::vector<pid_t> pids = root_ ? descendants_of(*root_) : list_numbered(proc_);
  if (root_) pids.insert(pids.begin(), *root_);
  std::vector<OpenDescriptor> to_read;
  had_permission_errors_ = false;
  for (const pid_t pid : pids) {
    errno = 0;
    const std::vector<int> descriptors = list_numbered(fmt::format("{}/{}/fdinfo", proc_, pid));
    if (errno == EACCES && !root_) had_permission_errors_ = true;
    for (const int descriptor : descriptors) to_read.push_back({pid, descriptor});
  }
  return to_read;
}

void DrmClients::refresh() {
  const double start_seconds = monotonic_seconds();
  const double cpu_before = thread_cpu_seconds();
  const bool searching = !latest_ || search_budget_.allows(start_seconds);
  const std::vector<OpenDescriptor> to_read = searching ? all_open_descriptors() : known_;
  known_.clear();
  std::vector<DrmClient> clients;
  std::set<std::pair<std::string, std::string>> counted;
  for (const OpenDescriptor& open_file : to_read) {
    const auto text =
        read_file(fmt::format("{}/{}/fdinfo/{}", proc_, open_file.pid, open_file.descriptor));
    auto client = text ? parse_fdinfo(text.value()) : std::nullopt;
    if (!client) continue;
    known_.push_back(open_file);
    client->pid = open_file.pid;
    if (client->id.empty()) client->id = fmt::format("pid {}", open_file.pid);
    if (counted.emplace(client->pci_address, client->id).second)
      clients.push_back(std::move(*client));
  }
  if (searching) search_budget_.spend(start_seconds, thread_cpu_seconds() - cpu_before);
  latest_ = Snapshot{monotonic_seconds(), std::move(clients), had_permission_errors_};
}

DrmClients::Snapshot DrmClients::of_device(const std::string& pci_address) {
  const std::lock_guard lock(mutex_);
  if (!latest_ || monotonic_seconds() - latest_->seconds > snapshot_max_age_seconds) refresh();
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
      // amdgpu's "cpu" region is memory that the device cannot currently access.
      const bool counts = is_dedicated_region(region) || (integrated && region != "cpu");
      total = (total ? total.value() : 0) + (counts ? bytes : 0);
    }
  }
  return processes;
}

bool has_dedicated_memory(const std::vector<DrmClient>& clients) {
  return std::any_of(clients.begin(), clients.end(), [](const DrmClient& client) {
    return std::any_of(client.resident.begin(), client.resident.end(),
                       [](const auto& region) { return is_dedicated_region(region.first); });
  });
}

}  // namespace hiwater
