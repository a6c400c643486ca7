#pragma once

// A GPU's folder in /sys/class/drm: the sysfs files that AMD's and Intel's drivers have in common.

#include <cstdint>
#include <string>
#include <vector>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

struct DrmCard {
  std::string card_folder;
  std::string device_folder;
  std::string hwmon_folder;
  bool has_render_node =
      true;  ///< In /dev/dri. A container sees every card in sysfs but may lack nodes.
  std::string pci_address;
  std::string driver;
  mutable double sleep_checked_at_seconds = -1;
  mutable bool was_asleep = false;

  /// A file that is absent, unreadable, empty or garbage gives a reason that names it.
  Reading<std::string> text(const std::string& path) const;
  Reading<std::int64_t> number(const std::string& path, std::int64_t max = INT64_MAX / 4) const;

  /// The first of `files` in the hwmon folder that can be read, times `scale`.
  Reading<double> sensor(std::initializer_list<const char*> files, double scale) const;

  /// Whether the GPU is runtime-suspended. Reading a sensor would wake the GPU, which costs power
  /// and distorts the reading.
  bool is_asleep() const;
};

/// The cards of one PCI vendor, by card number, each PCI address once.
std::vector<DrmCard> find_drm_cards(const GpuPaths& paths, std::string_view vendor_id);

/// Leaves the index unset and uses the PCI address as the UUID. The caller may replace both.
DeviceIdentity identify(const DrmCard& card, const GpuPaths& paths, const char* vendor,
                        const char* brand);

}  // namespace hiwater
