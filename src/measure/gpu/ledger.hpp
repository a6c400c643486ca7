#pragma once

// Turns polls of the GPU drivers into the peak memory of the measured process tree ("ours").
//
// A poll gives each device's used memory and a list of its processes. There are two ways to count:
// - Process scope, once the driver has given a size for one of our processes: the sum of our sizes.
//   Used memory that is in no process's size ("unlisted", such as managed memory) is added if we
//   are alone on the device, and otherwise only raises the upper bound.
// - Device scope, until then (containers with the host's pids, WSL): the rise in used memory, less
//   the growth of foreign processes. It may include a neighbour's, so it is marked.
// The switch to process scope is one-way, and discards the earlier figures. The peak is that of the
// sum over devices, not the sum of their peaks. Nothing here calls a driver: GpuPoller does.
//
// Example: used memory goes from 1000 to 1500 MiB while a foreign process grows from 600 to 700.
// Device scope gives (1500 - 700) - (1000 - 600) = 400 MiB. If the driver lists our process with
// 350 MiB, process scope gives 350, and the other 50 are within `unlisted_margin`.

#include <optional>
#include <set>
#include <vector>

#include "measure/gpu/activity.hpp"
#include "measure/gpu/poll.hpp"
#include "record/record.hpp"

namespace hiwater {

struct GpuFigures {
  std::vector<Metric> metrics;
  std::vector<DeviceResult> devices;
  NamedTimeline timeline{timeline::gpu};
  std::vector<Warning> warnings;
  Bytes at_start = 0;  ///< Our memory at the start, counted in the same way as `gpu_peak`.
};

/// The usual GPU metrics, each with the reason `why` in place of a value.
GpuFigures no_gpu_figures(const Unavailable& why);

/// Whether the measured process was running at the first poll. If not, every pid already on a
/// device is foreign, even in a container, where the driver's pids cannot be matched with ours.
enum class RootAge { not_started, running };

class GpuLedger {
 public:
  /// `before_start`, like `polls` in `add`, has one poll for each device. The last `hidden` devices
  /// (see CUDA_VISIBLE_DEVICES) count only once one of our processes is found on them.
  GpuLedger(const std::vector<DeviceIdentity>& devices, const std::vector<GpuPoll>& before_start,
            RootAge age = RootAge::not_started, std::size_t hidden = 0);

  void add(double seconds, const std::vector<GpuPoll>& polls);

  /// The sum over devices at the last poll, if any of them gave a figure.
  std::optional<Bytes> latest() const { return latest_; }

  /// Whether the driver has given a size for one of our processes.
  bool is_by_process() const { return process_scope_; }

  GpuFigures figures() const;

 private:
  struct DeviceState {
    DeviceIdentity identity;
    GpuActivity activity;
    std::optional<Bytes> level_at_start;  // Used memory, less that of foreign processes.
    std::set<pid_t> pids_at_start;        // Known to be foreign.
    Bytes previous_foreign = 0;
    std::optional<Bytes> unlisted_at_start;
    Bytes previous_unlisted_rise = 0;
    Bytes proxies_at_start = 0;
    Bytes proxies_rise = 0;  // The largest growth so far of processes that may hold memory for us.
    Bytes upper_bound = 0;   // The peak, with memory that may be ours or a neighbour's.
    bool is_hidden = false;
    bool has_process_list = false;
    bool measured = false;
    Unavailable last_error;  // Why the last failed reading failed.
    bool missed_a_poll = false;
    Bytes peak = 0;
    Timeline timeline;
  };

  /// Our memory on one device at one poll.
  struct Share {
    std::optional<Bytes> bytes;
    bool by_process = false;
    Bytes uncertain = 0;  // On top of `bytes`: unlisted memory that may be a neighbour's.
  };

  Share our_share(DeviceState& device, const GpuPoll& poll) const;
  static Bytes unlisted_rise(DeviceState& device, const GpuPoll& poll, Bytes listed);
  void switch_to_process_scope();
  std::vector<Metric> metrics_of(const std::vector<const DeviceState*>& states, Bytes peak,
                                 Bytes upper_bound) const;

  std::vector<DeviceState> devices_;
  bool process_scope_ = false;
  bool peak_has_device_figures_ = false;
  double seconds_ = 0;
  std::optional<Bytes> latest_;
  Bytes at_start_ = 0;
  Bytes unknown_on_hidden_ = 0;
  Bytes peak_ = 0;
  Bytes upper_bound_ = 0;
  std::vector<ProcessShare> at_peak_;
  Timeline timeline_;
};

}  // namespace hiwater
