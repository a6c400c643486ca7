#pragma once

// The arithmetic of the GPU figures, apart from the drivers. docs/method.md explains it.

#include <optional>
#include <set>
#include <string>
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
  Bytes at_start = 0;  ///< On the scale of `gpu_peak`.
};

/// The same metrics as a measurement has, each with the reason in place of a value.
GpuFigures no_gpu_figures(const Unavailable& why);

/// In a container our pids are hidden. One that was on a device before us can be ours only if we
/// were running already.
enum class RootAge { not_started, running };

class GpuLedger {
 public:
  /// `before_start` has one poll a device, as has every call of `add`. The last `hidden` devices
  /// count only once one of our processes is found on them.
  GpuLedger(const std::vector<DeviceIdentity>& devices, const std::vector<GpuPoll>& before_start,
            RootAge age = RootAge::not_started, std::size_t hidden = 0);

  void add(double seconds, const std::vector<GpuPoll>& polls);

  /// The sum over devices at the last poll, if any of them gave a figure.
  std::optional<Bytes> latest() const { return latest_; }

  /// Whether the driver has given a size for one of our processes.
  bool is_by_process() const { return process_scope_; }

  GpuFigures figures() const;

 private:
  struct Account {
    DeviceIdentity identity;
    GpuActivity activity;
    std::optional<Bytes> level_at_start;  // Of what no known stranger held.
    std::set<pid_t> there_at_start;
    Bytes strangers_before = 0;
    std::optional<Bytes> unlisted_at_start;
    Bytes unlisted_rise_before = 0;
    Bytes proxies_at_start = 0;
    Bytes proxies_rise = 0;   // The most so far.
    Bytes doubtful_peak = 0;  // With what may be ours or a neighbour's.
    bool is_hidden = false;
    bool lists_users = false;
    bool measured = false;
    Unavailable trouble;  // The last reason for a poll with no figure.
    bool missed_a_poll = false;
    Bytes peak = 0;
    Timeline timeline;
  };

  struct Share {
    std::optional<Bytes> bytes;
    bool by_process = false;
    Bytes doubtful = 0;  // Besides `bytes`.
  };

  Share our_share(Account& account, const GpuPoll& poll) const;
  static Bytes unlisted_rise(Account& account, const GpuPoll& poll, Bytes listed);
  void switch_to_process_scope();
  std::vector<Metric> metrics_of(const std::vector<const Account*>& accounts, Bytes peak,
                                 Bytes doubtful_peak) const;

  std::vector<Account> accounts_;
  bool process_scope_ = false;
  bool peak_has_device_figures_ = false;
  double seconds_ = 0;
  std::optional<Bytes> latest_;
  Bytes at_start_ = 0;
  Bytes unclaimed_on_hidden_ = 0;
  Bytes peak_ = 0;
  Bytes doubtful_peak_ = 0;
  std::vector<ProcessShare> at_peak_;
  Timeline timeline_;
};

}  // namespace hiwater
