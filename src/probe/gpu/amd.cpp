#include <fmt/format.h>

#include "base/files/read_file.hpp"
#include "base/system/environment.hpp"
#include "probe/gpu/drm_card.hpp"
#include "probe/gpu/drm_clients.hpp"
#include "probe/gpu/kfd.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {
namespace {

/// A whole device. Its partitions share one set of totals, so they are not measured separately.
class AmdGpu final : public Gpu {
 public:
  AmdGpu(DeviceIdentity identity, DrmCard card, std::vector<KfdNode> nodes, std::string sysfs,
         std::shared_ptr<DrmClients> clients)
      : Gpu(std::move(identity)),
        card_(std::move(card)),
        nodes_(std::move(nodes)),
        sysfs_(std::move(sysfs)),
        clients_(std::move(clients)),
        // Assume VRAM unless the driver reports only GTT (system memory).
        has_vram_(path_exists(file("mem_info_vram_total")) ||
                  path_exists(file("mem_info_vram_used")) ||
                  !path_exists(file("mem_info_gtt_total"))),
        // hwmon's in1_input is the voltage of the northbridge, which only an APU has.
        is_apu_(!has_vram_ || path_exists(card_.hwmon_folder + "/in1_input") ||
                (!nodes_.empty() && nodes_.front().has_cpu_cores)) {}

  void focus_on(pid_t root) override { clients_->focus_on(root); }

  Reading<Bytes> memory_used() override { return memory("used"); }
  Reading<double> utilization_percent() override { return busy_percent("gpu_busy_percent"); }
  Reading<double> power_watts() override {
    return card_.sensor({"power1_average", "power1_input"}, 1e-6);
  }
  Reading<double> energy_joules() override {
    return Unavailable{Unavailable::Cause::not_supported, "amdgpu has no energy file"};
  }

  Reading<std::vector<GpuProcess>> processes() override {
    // Read only to detect a removed device, which would otherwise seem to have no processes.
    if (const auto vendor = card_.text(file("vendor")); !vendor) return vendor.why();
    auto all = processes_among(clients_->of_device(card_.pci_address).clients, is_apu_);
    // A compute process reports the same memory in fdinfo and in KFD.
    for (const GpuProcess& process : kfd_processes(sysfs_, nodes_)) merge_process(all, process);
    return all;
  }

  GpuClock clock() override { return {card_.sensor({"freq1_input"}, 1)}; }

  void add_details(Device& device) override {
    device.memory_total = memory("total");
    device.gtt_total = card_.number(file("mem_info_gtt_total"));
    device.gtt_used = card_.number(file("mem_info_gtt_used"));
    device.memory_utilization = busy_percent("mem_busy_percent");
    device.power_limit = card_.sensor({"power1_cap"}, 1e-6);
    device.temperature = card_.sensor({"temp1_input", "temp2_input"}, 1e-3);
    device.core_clock = clock().hertz;
    device.memory_clock = card_.sensor({"freq2_input"}, 1);
    const auto memory_mode = card_.text(file("current_memory_partition"));
    device.partitioning = card_.text(file("current_compute_partition")).map([&](const auto& mode) {
      return memory_mode ? mode + "/" + memory_mode.value() : mode;
    });
  }

 private:
  std::string file(std::string_view name) const {
    return fmt::format("{}/{}", card_.device_folder, name);
  }

  /// `which` is "used" or "total". An APU allocates from system memory (GTT) as well as from its
  /// small VRAM carve-out, so both are added.
  Reading<Bytes> memory(std::string_view which) const {
    const auto read_pool = [&](std::string_view pool) {
      return card_.number(file(fmt::format("mem_info_{}_{}", pool, which)));
    };
    Reading<Bytes> vram = has_vram_ ? read_pool("vram") : 0;
    if (!is_apu_ || !vram) return vram;
    return read_pool("gtt").map([&](Bytes gtt) { return vram.value() + gtt; });
  }

  Reading<double> busy_percent(std::string_view name) const {
    if (card_.is_asleep()) return 0.0;
    return card_.number(file(name), 100).map([](auto percent) {
      return static_cast<double>(percent);
    });
  }

  DrmCard card_;
  std::vector<KfdNode> nodes_;
  std::string sysfs_;
  std::shared_ptr<DrmClients> clients_;
  bool has_vram_;
  bool is_apu_;
};

bool belongs_to(const KfdNode& node, const DrmCard& card) {
  return path_exists(fmt::format("{}/drm/{}", card.device_folder, node.render_name));
}

/// A partition has its own render node, so only its PCI slot ties it to its card.
const DrmCard* card_of(const KfdNode& node, const std::vector<DrmCard>& cards) {
  const DrmCard* in_slot = nullptr;
  for (const DrmCard& card : cards) {
    if (belongs_to(node, card)) return &card;
    if (!in_slot && card.pci_address.starts_with(node.pci_slot)) in_slot = &card;
  }
  return in_slot;
}

/// ROCR_VISIBLE_DEVICES filters first. The indices in HIP's list refer to the devices that remain.
Gpus visible_to_rocm(const Gpus& all, std::vector<SelectableGpu> in_rocm_order) {
  std::optional<std::string> hip_list = environment_variable("HIP_VISIBLE_DEVICES");
  if (!hip_list) hip_list = environment_variable("CUDA_VISIBLE_DEVICES");
  if (!hip_list) hip_list = environment_variable("GPU_DEVICE_ORDINAL");
  Gpus visible = all;
  for (const auto& list : {environment_variable("ROCR_VISIBLE_DEVICES"), hip_list}) {
    if (!list) continue;
    visible = pick_visible(in_rocm_order, *list);
    in_rocm_order.clear();
    for (const auto& gpu : visible) in_rocm_order.push_back({gpu, {gpu->identity().uuid}});
  }
  // AMD GPUs have no slices, so this only drops repeats: each partition names the same card.
  return expand_into_slices(visible);
}

}  // namespace

Reading<VendorGpus> find_amd_gpus(const GpuPaths& paths) {
  const std::vector<DrmCard> cards = find_drm_cards(paths, "0x1002");
  if (cards.empty()) {
    return Unavailable{Unavailable::Cause::no_driver,
                       fmt::format("no card in {}/class/drm has AMD's vendor id; load the amdgpu "
                                   "kernel module (ROCm is not needed)",
                                   paths.sysfs)};
  }
  const std::vector<KfdNode> nodes = find_kfd_nodes(paths.sysfs);
  std::vector<const DrmCard*> card_of_node;
  card_of_node.reserve(nodes.size());
  for (const KfdNode& node : nodes) card_of_node.push_back(card_of(node, cards));

  const auto clients = std::make_shared<DrmClients>(paths.proc);
  VendorGpus found;
  Gpus accessible;
  for (const DrmCard& card : cards) {
    std::vector<KfdNode> card_nodes;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (card_of_node[i] == &card) card_nodes.push_back(nodes[i]);
    }
    DeviceIdentity identity = identify(card, paths, "amd", "AMD");
    identity.index = static_cast<int>(found.all.size());
    if (const auto id = card.text(card.device_folder + "/unique_id")) {
      identity.uuid = "GPU-" + id.value();
    } else if (!card_nodes.empty() && !card_nodes.front().uuid.empty()) {
      identity.uuid = card_nodes.front().uuid;
    }
    found.all.push_back(std::make_shared<AmdGpu>(identity, card, card_nodes, paths.sysfs, clients));
    if (card.has_render_node) accessible.push_back(found.all.back());
  }

  std::vector<SelectableGpu> in_rocm_order;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!card_of_node[i] || !card_of_node[i]->has_render_node) continue;
    const auto& gpu = found.all[card_of_node[i] - cards.data()];
    in_rocm_order.push_back({gpu, {nodes[i].uuid, gpu->identity().uuid}});
  }
  if (in_rocm_order.empty()) {  // No usable KFD node, so use the order of the cards.
    for (const auto& gpu : accessible) in_rocm_order.push_back({gpu, {gpu->identity().uuid}});
  }
  found.visible = visible_to_rocm(accessible, std::move(in_rocm_order));
  return found;
}

}  // namespace hiwater
