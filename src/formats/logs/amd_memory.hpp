#pragma once

#include <algorithm>
#include <optional>

#include "formats/logs/device_log.hpp"

namespace hiwater {

/// One device's memory as rocm-smi or amd-smi reports it, in bytes.
struct AmdMemory {
  std::optional<double> vram_used;
  std::optional<double> vram_total;
  std::optional<double> gtt_used;

  /// Sets `row.used_bytes`. An APU allocates in GTT (host memory mapped for the GPU), which a live
  /// measurement counts too. A log does not say whether a device is an APU, so it is assumed to be
  /// one if it has at most 2 GiB of VRAM, or uses more GTT than its total VRAM.
  void set_used_bytes(DeviceRow& row, DeviceLog& log) const {
    row.used_bytes = vram_used;
    if (!vram_used || !gtt_used) return;
    if (vram_total && (*vram_total <= 2.0 * gib || *gtt_used > *vram_total)) {
      *row.used_bytes += *gtt_used;
    } else if (*gtt_used > std::max(*vram_used, 256.0 * mib)) {
      log.warn(
          "a device uses more GTT than VRAM; only VRAM is counted, which is too little for an APU");
    }
  }
};

}  // namespace hiwater
