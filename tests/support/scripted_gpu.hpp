#pragma once

#include <algorithm>
#include <atomic>
#include <thread>

#include "probe/gpu/gpu.hpp"

namespace hiwater {

/// Gives its levels of used memory in turn, and then stays at the last.
class ScriptedGpu : public Gpu {
 public:
  explicit ScriptedGpu(std::vector<Bytes> levels)
      : Gpu({"nvidia", 0, "GPU-scripted", "Scripted"}), levels_(std::move(levels)) {}

  Reading<Bytes> memory_used() override { return levels_[std::min(reads_++, levels_.size() - 1)]; }
  Reading<double> utilization_percent() override { return Unavailable{}; }
  Reading<double> power_watts() override { return Unavailable{}; }
  Reading<double> energy_joules() override { return Unavailable{}; }
  Reading<std::vector<GpuProcess>> processes() override { return Unavailable{}; }

  void await_end_of_script() const {
    while (reads_ < levels_.size()) std::this_thread::yield();
  }

 private:
  std::vector<Bytes> levels_;
  std::atomic<std::size_t> reads_ = 0;
};

}  // namespace hiwater
