#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/system/ticker.hpp"
#include "measure/gpu/ledger.hpp"
#include "probe/gpu/vendors.hpp"

namespace hiwater {

/// Polls GPUs in the background. No driver call is made on the caller's thread, so a driver that
/// takes seconds, or never answers, holds up nothing but its own figures.
class GpuObserver {
 public:
  using OnSample = std::function<void(double seconds, std::optional<Bytes> bytes)>;

  /// Blocks until the devices have been polled once, for their usage before the work starts.
  GpuObserver(const Reading<Gpus>& gpus, pid_t root, RootAge age,
              std::optional<double> interval_seconds, OnSample on_sample = {},
              const Gpus& hidden = {});
  GpuObserver(const GpuObserver&) = delete;
  GpuObserver& operator=(const GpuObserver&) = delete;
  ~GpuObserver();

  void start(double start_seconds);

  bool is_polling() const { return ticker_.has_value(); }
  void poll_now() { ticker_->wake_in(0); }

  /// The figures while polling continues. Waits up to 0.5 s for the first poll.
  GpuFigures so_far() const;

  GpuFigures stop();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  Unavailable why_unavailable_;
  std::optional<Ticker> ticker_;
};

/// The total memory of each device that reports it, by UUID.
std::map<std::string, Bytes> memory_sizes_of(const Gpus& gpus);

}  // namespace hiwater
