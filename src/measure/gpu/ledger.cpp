#include "measure/gpu/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hiwater {
namespace {

/// The memory of a device's listed processes, by owner.
struct GpuMemoryUse {
  Bytes ours = 0;
  Bytes foreign = 0;
  Bytes unknown_owner = 0;  // Of pids that /proc does not show, which may be ours.
  Bytes proxies = 0;        // The part of `foreign` that may be held for us, as by an MPS server.
  bool ours_sized = false;
  bool possibly_ours_unsized = false;
  std::vector<ProcessShare> our_processes;

  Bytes listed() const { return ours + foreign + unknown_owner; }
};

GpuMemoryUse memory_by_owner(const GpuPoll& poll, const std::set<pid_t>& pids_at_start) {
  GpuMemoryUse use;
  if (!poll.users) return use;
  for (const GpuUser& user : poll.users.value()) {
    // In a container, a host pid can equal one of ours, so a pid that was there first is foreign.
    const bool is_foreign =
        user.kinship == Kinship::outside || pids_at_start.contains(user.process.pid);
    if (!user.process.bytes) {
      use.possibly_ours_unsized = use.possibly_ours_unsized || !is_foreign;
    } else if (is_foreign) {
      use.foreign += user.process.bytes.value();
      if (user.kinship == Kinship::hidden || is_mps(user.name))
        use.proxies += user.process.bytes.value();
    } else if (user.kinship == Kinship::hidden) {
      use.unknown_owner += user.process.bytes.value();
    } else {
      use.ours += user.process.bytes.value();
      use.ours_sized = true;
      use.our_processes.push_back({user.process.pid, user.name, user.process.bytes.value()});
    }
  }
  return use;
}

void zero_out(Timeline& timeline) {
  Timeline flat;
  for (const TimelinePoint& point : timeline.points()) flat.add({point.seconds, 0});
  timeline = flat;
}

void merge_shares(std::vector<ProcessShare>& all, const std::vector<ProcessShare>& more) {
  for (const ProcessShare& share : more) {
    const auto same = std::ranges::find(all, share.pid, &ProcessShare::pid);
    if (same == all.end()) {
      all.push_back(share);
    } else {
      same->bytes += share.bytes;
    }
  }
}

}  // namespace

GpuFigures no_gpu_figures(const Unavailable& why) {
  return {{new_metric(metric::gpu_peak, why), new_metric(metric::gpu_util, why),
           new_metric(metric::gpu_util_peak, why), new_metric(metric::gpu_energy, why)}};
}

GpuLedger::GpuLedger(const std::vector<DeviceIdentity>& devices,
                     const std::vector<GpuPoll>& before_start, RootAge age, std::size_t hidden) {
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const GpuPoll& poll = before_start[i];
    DeviceState& device = devices_.emplace_back(DeviceState{devices[i], GpuActivity(poll)});
    device.is_hidden = i + hidden >= devices.size();
    for (const GpuUser& user : poll.users ? poll.users.value() : std::vector<GpuUser>()) {
      if (age == RootAge::not_started || user.kinship == Kinship::outside)
        device.pids_at_start.insert(user.process.pid);
    }
    const GpuMemoryUse use = memory_by_owner(poll, device.pids_at_start);
    device.previous_foreign = use.foreign;
    device.proxies_at_start = use.proxies;
    if (poll.used && poll.users) device.unlisted_at_start = poll.used.value() - use.listed();
    if (poll.used) device.level_at_start = poll.used.value() - use.foreign;
    if (!poll.used) device.last_error = poll.used.why();
    if (!device.is_hidden) at_start_ += use.ours + (poll.used ? 0 : use.unknown_owner);
  }
}

/// The rise in used memory that is in no process's size. Only what two consecutive polls agree on
/// counts, since used memory and the process list are read at different times.
Bytes GpuLedger::unlisted_rise(DeviceState& device, const GpuPoll& poll, Bytes listed) {
  if (!poll.used || !poll.users || !device.unlisted_at_start) return 0;
  const Bytes rise = poll.used.value() - listed - *device.unlisted_at_start;
  const Bytes lasting = std::min(rise, std::exchange(device.previous_unlisted_rise, rise));
  return lasting > unlisted_margin ? lasting : 0;
}

GpuLedger::Share GpuLedger::our_share(DeviceState& device, const GpuPoll& poll) const {
  const GpuMemoryUse use = memory_by_owner(poll, device.pids_at_start);
  // Used memory was read between two process lists, so take the larger of their foreign totals.
  const Bytes foreign = std::max(device.previous_foreign, use.foreign);
  if (poll.users) device.previous_foreign = use.foreign;
  device.has_process_list = device.has_process_list || poll.users;
  device.proxies_rise = std::max(device.proxies_rise, use.proxies - device.proxies_at_start);
  const Bytes unlisted = unlisted_rise(device, poll, use.listed());
  if (!poll.used) device.last_error = poll.used.why();

  if (process_scope_ && device.has_process_list) {
    if (!poll.users) device.last_error = poll.users.why();
    if (!poll.users) return {};
    if (!use.possibly_ours_unsized) {
      const bool alone = use.our_processes.size() == poll.users->size();
      // On a device where we are not listed, the rise is a neighbour's.
      if (use.our_processes.empty()) return {0, true};
      return alone ? Share{use.ours + unlisted, unlisted == 0} : Share{use.ours, true, unlisted};
    }
  }
  if (poll.used && device.level_at_start) {
    return {std::max(poll.used.value() - foreign - *device.level_at_start, use.ours)};
  }
  // Unified memory has no device total, but may still have sizes for its processes.
  const bool sizes_suffice = poll.users && !use.possibly_ours_unsized &&
                             device.last_error.cause == Unavailable::Cause::not_supported;
  return sizes_suffice ? Share{use.ours + use.unknown_owner} : Share{};
}

/// Discards the device-scope figures: had that memory been ours, the driver would have listed it.
void GpuLedger::switch_to_process_scope() {
  process_scope_ = true;
  peak_ = upper_bound_ = 0;
  peak_has_device_figures_ = false;
  zero_out(timeline_);
  for (DeviceState& device : devices_) {
    device.peak = device.upper_bound = 0;
    zero_out(device.timeline);
  }
}

void GpuLedger::add(double seconds, const std::vector<GpuPoll>& polls) {
  std::vector<ProcessShare> processes;
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    const GpuMemoryUse use = memory_by_owner(polls[i], devices_[i].pids_at_start);
    if (use.ours_sized && !process_scope_) switch_to_process_scope();
    merge_shares(processes, use.our_processes);
    if (use.ours_sized) devices_[i].is_hidden = false;
    if (devices_[i].is_hidden) unknown_on_hidden_ = std::max(unknown_on_hidden_, use.unknown_owner);
  }
  latest_.reset();
  bool has_device_figures = false;
  Bytes uncertain = 0;
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    DeviceState& device = devices_[i];
    if (device.is_hidden) continue;
    device.activity.add(std::max(seconds - seconds_, 0.0), polls[i]);
    const Share share = our_share(device, polls[i]);
    // Per-client figures come from each process's fdinfo, which is unreadable while it exits.
    const bool is_transient =
        polls[i].counts_by_client && device.last_error.cause == Unavailable::Cause::no_permission;
    if (!is_transient && (!share.bytes || (device.level_at_start && !polls[i].used)))
      device.missed_a_poll = true;
    if (!share.bytes) continue;
    device.measured = true;
    device.peak = std::max(device.peak, *share.bytes);
    device.upper_bound = std::max(device.upper_bound, *share.bytes + share.uncertain);
    uncertain += share.uncertain;
    device.timeline.add({seconds, *share.bytes});
    latest_ = latest_.value_or(0) + *share.bytes;
    has_device_figures = has_device_figures || (!share.by_process && *share.bytes > 0);
  }
  seconds_ = seconds;
  if (!latest_) return;
  timeline_.add({seconds, *latest_});
  upper_bound_ = std::max(upper_bound_, *latest_ + uncertain);
  if (*latest_ <= peak_) return;
  peak_ = *latest_;
  peak_has_device_figures_ = has_device_figures;
  at_peak_ = std::move(processes);
}

std::vector<Metric> GpuLedger::metrics_of(const std::vector<const DeviceState*>& states, Bytes peak,
                                          Bytes upper_bound) const {
  const bool by_process = process_scope_ && !peak_has_device_figures_;
  bool any_measured = false;
  bool any_lost = false;
  std::string caveat;
  if (upper_bound > peak + unlisted_margin) {
    caveat = fmt::format("up to {} more is in no process's size: managed memory, or a neighbour's",
                         format_bytes(upper_bound - peak));
  }
  if (peak <= unlisted_margin && unknown_on_hidden_ > unlisted_margin) {
    caveat = fmt::format(
        "a process that may be the command's took {} on a device that the environment hides",
        format_bytes(unknown_on_hidden_));
  }
  std::vector<const GpuActivity*> activities;
  for (const DeviceState* device : states) {
    any_measured = any_measured || device->measured;
    const bool lost =
        device->missed_a_poll &&
        (device->measured || device->last_error.cause == Unavailable::Cause::device_lost);
    any_lost = any_lost || lost;
    if (peak <= unlisted_margin && device->proxies_rise > unlisted_margin) {
      caveat = fmt::format(
          "{}: a process that may hold memory for the command, as an MPS server does, grew by {}",
          device->identity.label(), format_bytes(device->proxies_rise));
    }
    if (!device->measured || lost)
      caveat = fmt::format("{}: {}", device->identity.label(), device->last_error.detail);
    // In process scope, leave out the utilisation and energy of devices that the command did not
    // use.
    if (!process_scope_ || peak == 0 || device->peak > 0) activities.push_back(&device->activity);
  }

  std::vector<Metric> metrics{new_metric(metric::gpu_peak, states.front()->last_error)};
  if (any_measured) {
    Figure figure = Figure(static_cast<double>(peak)).mark_lower_bound(caveat);
    if (!by_process && peak > 0)
      figure.mark_upper_bound(
          "the driver does not tell whose the memory is, so some may be a neighbour's");
    metrics.front() =
        new_metric(metric::gpu_peak, figure, by_process ? scope::process : scope::device,
                   by_process ? "the driver's sizes for the processes, polled"
                              : "the rise in used memory, less that of other processes, polled");
  }
  for (Metric& metric : activity_metrics(activities)) {
    if (metric.figure.is_known() && any_lost) metric.figure.mark_lower_bound(caveat);
    metrics.push_back(std::move(metric));
  }
  return metrics;
}

GpuFigures GpuLedger::figures() const {
  GpuFigures figures{.timeline = {timeline::gpu, timeline_.points(), at_peak_},
                     .at_start = at_start_};
  std::vector<const DeviceState*> all;
  for (const DeviceState& device : devices_) {
    if (device.is_hidden) continue;
    figures.devices.push_back(
        {device.identity, metrics_of({&device}, device.peak, device.upper_bound),
         device.peak > 0 ? device.timeline.points() : std::vector<TimelinePoint>()});
    all.push_back(&device);
  }
  figures.metrics = metrics_of(all, peak_, upper_bound_);
  std::ranges::stable_sort(figures.timeline.at_peak, std::greater(), &ProcessShare::bytes);
  return figures;
}

}  // namespace hiwater
