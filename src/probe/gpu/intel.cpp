#include <fmt/format.h>

#include <algorithm>

#include "base/system/clock.hpp"
#include "probe/gpu/drm_card.hpp"
#include "probe/gpu/drm_clients.hpp"

namespace hiwater {
namespace {

const Unavailable needs_two_readings{Unavailable::Cause::not_measured, "it takes two readings"};

class IntelGpu final : public Gpu {
 public:
  IntelGpu(DeviceIdentity identity, DrmCard card, std::shared_ptr<DrmClients> clients)
      : Gpu(std::move(identity)), card_(std::move(card)), clients_(std::move(clients)) {}

  void focus_on(pid_t root) override { clients_->focus_on(root); }

  bool counts_by_client() const override { return true; }

  Reading<Bytes> memory_used() override {
    const auto users = processes();
    if (!users) return users.why();
    Bytes total = 0;
    for (const GpuProcess& process : users.value()) {
      if (!process.bytes) return process.bytes;
      total += process.bytes.value();
    }
    return total;
  }

  Reading<double> utilization_percent() override {
    const auto now = snapshot();
    if (!now) return now.why();
    const auto has_no_engines = [](const DrmClient& client) { return client.engines.empty(); };
    if (!now->clients.empty() &&
        std::all_of(now->clients.begin(), now->clients.end(), has_no_engines)) {
      return Unavailable{Unavailable::Cause::not_supported, "this kernel's fdinfo gives no times"};
    }
    const auto percent = load_.percent_since_last(now->seconds, now->clients);
    return percent ? Reading(*percent) : needs_two_readings;
  }

  Reading<double> energy_joules() override {
    return card_.sensor({"energy1_input", "energy2_input"}, 1e-6);
  }

  Reading<double> power_watts() override {
    const auto joules = energy_joules();
    if (!joules) return joules.why();
    const EnergyCount now{monotonic_seconds(), joules.value()};
    const auto before = std::exchange(energy_before_, now);
    if (!before || now.joules < before->joules) return needs_two_readings;
    return (now.joules - before->joules) / (now.seconds - before->seconds);
  }

  Reading<std::vector<GpuProcess>> processes() override {
    return snapshot().map([](const DrmClients::Snapshot& now) {
      return processes_among(now.clients, !has_dedicated_memory(now.clients));
    });
  }

  void add_details(Device& device) override {
    device.power_limit = card_.sensor({"power1_max", "power2_max"}, 1e-6);
    device.temperature = card_.sensor({"temp1_input", "temp2_input"}, 1e-3);
    device.core_clock = clock().hertz;
  }

  GpuClock clock() override {
    const std::string path = card_.driver == "xe"
                                 ? card_.device_folder + "/tile0/gt0/freq0/act_freq"
                                 : card_.card_folder + "/gt_act_freq_mhz";
    return {card_.number(path).map([](auto mhz) { return static_cast<double>(mhz) * 1e6; })};
  }

 private:
  struct EnergyCount {
    double seconds;
    double joules;
  };

  Reading<DrmClients::Snapshot> snapshot() {
    if (const auto vendor = card_.text(card_.device_folder + "/vendor"); !vendor)
      return vendor.why();
    DrmClients::Snapshot now = clients_->of_device(card_.pci_address);
    if (!now.clients.empty() || !now.had_permission_errors) return now;
    return Unavailable{Unavailable::Cause::no_permission,
                       "only root sees other users' use of an Intel GPU, and this user has none"};
  }

  DrmCard card_;
  std::shared_ptr<DrmClients> clients_;
  EngineLoad load_;
  std::optional<EnergyCount> energy_before_;
};

}  // namespace

Reading<VendorGpus> find_intel_gpus(const GpuPaths& paths) {
  const auto clients = std::make_shared<DrmClients>(paths.proc);
  VendorGpus found;
  for (const DrmCard& card : find_drm_cards(paths, "0x8086")) {
    DeviceIdentity identity = identify(card, paths, "intel", "Intel");
    identity.index = static_cast<int>(found.all.size());
    found.all.push_back(std::make_shared<IntelGpu>(std::move(identity), card, clients));
    if (card.has_render_node) found.visible.push_back(found.all.back());
  }
  if (!found.all.empty()) return found;
  return Unavailable{Unavailable::Cause::no_driver,
                     fmt::format("no card in {}/class/drm has Intel's vendor id; load the i915 or "
                                 "xe kernel module",
                                 paths.sysfs)};
}

}  // namespace hiwater
