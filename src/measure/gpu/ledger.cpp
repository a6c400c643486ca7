#include "measure/gpu/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "probe/gpu/vendors.hpp"

namespace hiwater {
namespace {

/// A device's users, sorted into whose they are.
struct GpuMemoryUse {
  Bytes ours = 0;
  Bytes strangers = 0;
  Bytes unclaimed = 0;  // Of pids that /proc does not show, which may be ours.
  Bytes proxies = 0;  // Of the strangers, those that may hold memory for us, as an MPS server does.
  bool ours_sized = false;
  bool possibly_ours_unsized = false;
  std::vector<ProcessShare> our_processes;

  Bytes listed() const { return ours + strangers + unclaimed; }
};

GpuMemoryUse holdings_in(const GpuPoll& poll, const std::set<pid_t>& there_at_start) {
  GpuMemoryUse held;
  if (!poll.users) return held;
  for (const GpuUser& user : poll.users.value()) {
    // A host's pid can equal one of ours in a container, so having come first settles it.
    const bool stranger =
        user.kinship == Kinship::outside || there_at_start.contains(user.process.pid);
    if (!user.process.bytes) {
      held.possibly_ours_unsized = held.possibly_ours_unsized || !stranger;
    } else if (stranger) {
      held.strangers += user.process.bytes.value();
      if (user.kinship == Kinship::hidden || is_mps(user.name))
        held.proxies += user.process.bytes.value();
    } else if (user.kinship == Kinship::hidden) {
      held.unclaimed += user.process.bytes.value();
    } else {
      held.ours += user.process.bytes.value();
      held.ours_sized = true;
      held.our_processes.push_back({user.process.pid, user.name, user.process.bytes.value()});
    }
  }
  return held;
}

void flatten(Timeline& timeline) {
  Timeline flat;
  for (const TimelinePoint& point : timeline.points()) flat.add({point.seconds, 0});
  timeline = flat;
}

void merge_shares(std::vector<ProcessShare>& all, const std::vector<ProcessShare>& more) {
  for (const ProcessShare& share : more) {
    const auto same =
        std::find_if(all.begin(), all.end(), [&](auto& s) { return s.pid == share.pid; });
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
    Account& account = accounts_.emplace_back(Account{devices[i], GpuActivity(poll)});
    account.is_hidden = i + hidden >= devices.size();
    for (const GpuUser& user : poll.users ? poll.users.value() : std::vector<GpuUser>()) {
      if (age == RootAge::not_started || user.kinship == Kinship::outside)
        account.there_at_start.insert(user.process.pid);
    }
    const GpuMemoryUse held = holdings_in(poll, account.there_at_start);
    account.strangers_before = held.strangers;
    account.proxies_at_start = held.proxies;
    if (poll.used && poll.users) account.unlisted_at_start = poll.used.value() - held.listed();
    if (poll.used) account.level_at_start = poll.used.value() - held.strangers;
    if (!poll.used) account.trouble = poll.used.why();
    if (!account.is_hidden) at_start_ += held.ours + (poll.used ? 0 : held.unclaimed);
  }
}

/// What two polls in a row agree on, since the level and the list are read at different moments.
Bytes GpuLedger::unlisted_rise(Account& account, const GpuPoll& poll, Bytes listed) {
  if (!poll.used || !poll.users || !account.unlisted_at_start) return 0;
  const Bytes rise = poll.used.value() - listed - *account.unlisted_at_start;
  const Bytes lasting = std::min(rise, std::exchange(account.unlisted_rise_before, rise));
  return lasting > unlisted_margin ? lasting : 0;
}

GpuLedger::Share GpuLedger::our_share(Account& account, const GpuPoll& poll) const {
  const GpuMemoryUse held = holdings_in(poll, account.there_at_start);
  // The device's level was read between two lists, and a stranger may have shrunk since.
  const Bytes strangers = std::max(account.strangers_before, held.strangers);
  if (poll.users) account.strangers_before = held.strangers;
  account.lists_users = account.lists_users || poll.users;
  account.proxies_rise = std::max(account.proxies_rise, held.proxies - account.proxies_at_start);
  const Bytes unlisted = unlisted_rise(account, poll, held.listed());
  if (!poll.used) account.trouble = poll.used.why();

  if (process_scope_ && account.lists_users) {
    if (!poll.users) account.trouble = poll.users.why();
    if (!poll.users) return {};
    if (!held.possibly_ours_unsized) {
      const bool alone = held.our_processes.size() == poll.users->size();
      // On a device where we are not listed, the rise is a neighbour's.
      if (held.our_processes.empty()) return {0, true};
      return alone ? Share{held.ours + unlisted, unlisted == 0} : Share{held.ours, true, unlisted};
    }
  }
  if (poll.used && account.level_at_start) {
    return {std::max(poll.used.value() - strangers - *account.level_at_start, held.ours)};
  }
  // Unified memory has no device total, but may still have sizes for its processes.
  const bool sizes_suffice = poll.users && !held.possibly_ours_unsized &&
                             account.trouble.cause == Unavailable::Cause::not_supported;
  return sizes_suffice ? Share{held.ours + held.unclaimed} : Share{};
}

/// What the devices' levels suggested so far was not ours, or the driver would have said so.
void GpuLedger::switch_to_process_scope() {
  process_scope_ = true;
  peak_ = doubtful_peak_ = 0;
  peak_has_device_figures_ = false;
  flatten(timeline_);
  for (Account& account : accounts_) {
    account.peak = account.doubtful_peak = 0;
    flatten(account.timeline);
  }
}

void GpuLedger::add(double seconds, const std::vector<GpuPoll>& polls) {
  std::vector<ProcessShare> processes;
  for (std::size_t i = 0; i < accounts_.size(); ++i) {
    const GpuMemoryUse held = holdings_in(polls[i], accounts_[i].there_at_start);
    if (held.ours_sized && !process_scope_) switch_to_process_scope();
    merge_shares(processes, held.our_processes);
    if (held.ours_sized) accounts_[i].is_hidden = false;
    if (accounts_[i].is_hidden)
      unclaimed_on_hidden_ = std::max(unclaimed_on_hidden_, held.unclaimed);
  }
  latest_.reset();
  bool has_device_figures = false;
  Bytes doubtful = 0;
  for (std::size_t i = 0; i < accounts_.size(); ++i) {
    Account& account = accounts_[i];
    if (account.is_hidden) continue;
    account.activity.add(std::max(seconds - seconds_, 0.0), polls[i]);
    const Share share = our_share(account, polls[i]);
    // Such figures come from the processes' own files, which are closed to us as one ends.
    const bool is_passing =
        polls[i].counts_by_client && account.trouble.cause == Unavailable::Cause::no_permission;
    if (!is_passing && (!share.bytes || (account.level_at_start && !polls[i].used)))
      account.missed_a_poll = true;
    if (!share.bytes) continue;
    account.measured = true;
    account.peak = std::max(account.peak, *share.bytes);
    account.doubtful_peak = std::max(account.doubtful_peak, *share.bytes + share.doubtful);
    doubtful += share.doubtful;
    account.timeline.add({seconds, *share.bytes});
    latest_ = latest_.value_or(0) + *share.bytes;
    has_device_figures = has_device_figures || (!share.by_process && *share.bytes > 0);
  }
  seconds_ = seconds;
  if (!latest_) return;
  timeline_.add({seconds, *latest_});
  doubtful_peak_ = std::max(doubtful_peak_, *latest_ + doubtful);
  if (*latest_ <= peak_) return;
  peak_ = *latest_;
  peak_has_device_figures_ = has_device_figures;
  at_peak_ = std::move(processes);
}

std::vector<Metric> GpuLedger::metrics_of(const std::vector<const Account*>& accounts, Bytes peak,
                                          Bytes doubtful_peak) const {
  const bool by_process = process_scope_ && !peak_has_device_figures_;
  bool any_measured = false;
  bool any_lost = false;
  std::string gap;
  if (doubtful_peak > peak + unlisted_margin) {
    gap = fmt::format("up to {} more is in no process's size: managed memory, or a neighbour's",
                      format_bytes(doubtful_peak - peak));
  }
  if (peak <= unlisted_margin && unclaimed_on_hidden_ > unlisted_margin) {
    gap = fmt::format(
        "a process that may be the command's took {} on a device that the environment hides",
        format_bytes(unclaimed_on_hidden_));
  }
  std::vector<const GpuActivity*> busy;
  for (const Account* account : accounts) {
    any_measured = any_measured || account->measured;
    const bool lost =
        account->missed_a_poll &&
        (account->measured || account->trouble.cause == Unavailable::Cause::device_lost);
    any_lost = any_lost || lost;
    if (peak <= unlisted_margin && account->proxies_rise > unlisted_margin) {
      gap = fmt::format(
          "{}: a process that may hold memory for the command, as an MPS server does, grew by {}",
          account->identity.label(), format_bytes(account->proxies_rise));
    }
    if (!account->measured || lost)
      gap = fmt::format("{}: {}", account->identity.label(), account->trouble.detail);
    // Where we know which devices the command used, the others' work and energy are not its own.
    if (!process_scope_ || peak == 0 || account->peak > 0) busy.push_back(&account->activity);
  }

  std::vector<Metric> metrics{new_metric(metric::gpu_peak, accounts.front()->trouble)};
  if (any_measured) {
    Figure figure = Figure(static_cast<double>(peak)).mark_lower_bound(gap);
    if (!by_process && peak > 0)
      figure.mark_upper_bound(
          "the driver does not tell whose the memory is, so some may be a neighbour's");
    metrics.front() =
        new_metric(metric::gpu_peak, figure, by_process ? scope::process : scope::device,
                   by_process ? "the driver's sizes for the processes, polled"
                              : "the rise in used memory, less that of other processes, polled");
  }
  for (Metric& metric : activity_metrics(busy)) {
    if (metric.figure.is_known() && any_lost) metric.figure.mark_lower_bound(gap);
    metrics.push_back(std::move(metric));
  }
  return metrics;
}

GpuFigures GpuLedger::figures() const {
  GpuFigures figures{.timeline = {timeline::gpu, timeline_.points(), at_peak_},
                     .at_start = at_start_};
  std::vector<const Account*> all;
  for (const Account& account : accounts_) {
    if (account.is_hidden) continue;
    figures.devices.push_back(
        {account.identity, metrics_of({&account}, account.peak, account.doubtful_peak),
         account.peak > 0 ? account.timeline.points() : std::vector<TimelinePoint>()});
    all.push_back(&account);
  }
  figures.metrics = metrics_of(all, peak_, doubtful_peak_);
  std::stable_sort(figures.timeline.at_peak.begin(), figures.timeline.at_peak.end(),
                   [](auto& a, auto& b) { return a.bytes > b.bytes; });
  return figures;
}

}  // namespace hiwater
