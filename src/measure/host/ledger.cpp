#include "measure/host/ledger.hpp"

#include <utility>

#include "measure/host/between_ticks.hpp"

namespace hiwater {
namespace {

// Processes that were never sampled are assumed to have run one after another. The exception is a
// burst: their faults rise by this factor, between two ticks that are this far apart.
constexpr Bytes burst_factor = 4;
constexpr double min_burst_seconds = 0.25;
// This bounds the memory of a long run. The highest groups are kept.
constexpr std::size_t max_exit_groups = 32;

HostLedger::Cause cause_of(Uncertainty uncertainty) {
  return uncertainty.anonymous > uncertainty.mapped ? HostLedger::Cause::copies
                                                    : HostLedger::Cause::mappings;
}

}  // namespace

template <class BytesOf>
HostLedger::Peak HostLedger::make_peak(double seconds, BytesOf bytes_of) const {
  Peak peak{.seconds = seconds};
  for (const auto& [pid, usage] : tree_memory_.processes()) {
    peak.tree.push_back({pid, usage.seen.name, bytes_of(usage)});
    peak.bytes += peak.tree.back().bytes;
  }
  return peak;
}

void HostLedger::raise_peak(Peak peak) {
  interval_peak_ = std::max(interval_peak_, peak.bytes);
  if (peak.bytes > peak_.bytes) peak_ = std::move(peak);
}

/// Two spikes between the same ticks need not have overlapped, so only the largest counts, on top
/// of what the other processes held throughout.
void HostLedger::count_spikes(double seconds, const UsageByPid& before) {
  const ProcessUsage* spiking = nullptr;
  Bytes height = 0;
  for (const auto& [pid, usage] : tree_memory_.processes()) {
    const Bytes spike = proven_spike(before, usage, tree_memory_);
    if (const Bytes own = usage.attributed + spike - steady_bytes(before, usage);
        spike > 0 && own > height) {
      spiking = &usage;
      height = own;
    }
    const Bytes high_water = usage.seen.memory.high_water;
    if (high_water > max_high_water_ && usage.aliased == 0)
      raise_peak({high_water, seconds, {{pid, usage.seen.name, high_water}}});
    max_high_water_ = std::max(max_high_water_, high_water);
  }
  if (!spiking) return;
  raise_peak(make_peak(seconds, [&](const ProcessUsage& usage) {
    return steady_bytes(before, usage) + (&usage == spiking ? height : 0);
  }));
}

/// The peak assumes that no process maps a page twice. If a scan finds such aliasing, the peak goes
/// back to its value at the previous scan.
void HostLedger::correct_for_aliasing(const UsageByPid& before) {
  Bytes aliased = 0;
  for (const auto& [pid, usage] : tree_memory_.processes()) {
    max_aliased_ = std::max(max_aliased_, usage.aliased);
    if (!usage.is_new && before.at(pid).aliased == 0) aliased += usage.aliased;
  }
  if (aliased == 0) {
    peak_at_mapped_scan_ = peak_;
    return;
  }
  window_.upper_bound.bytes = std::max(window_.upper_bound.bytes, peak()) - aliased;
  window_.upper_bound = std::max(window_.upper_bound, window_.upper_bound_if_aliased);
  window_.level = window_.upper_bound.bytes;
  peak_ = peak_at_mapped_scan_;
}

void HostLedger::record_exits(double seconds, const UsageByPid& before,
                              const TreeSample& tree_sample) {
  ExitGroup exits;
  for (const auto& [pid, gone] : before) {
    exits.level += gone.attributed;
    if (const auto alive = tree_memory_.processes().find(pid);
        alive != tree_memory_.processes().end()) {
      if (alive->second.is_new)
        max_rss_before_exec_ =
            std::max(max_rss_before_exec_,
                     gone.seen.memory.resident.total() + growth_before_exec(gone, alive->second));
      continue;
    }
    ++exits.processes;
    exits.level += gone.uncertainty.anonymous;  // No scan can check an exited process.
    exits.uncertainty += gone.uncertainty.anonymous;
    exits.size += gone.exclusive;
    if (largest_exited_ && gone.seen.memory.high_water <= largest_exited_->memory.high_water)
      continue;
    largest_exited_ = {
        gone.seen.memory, seconds_, tree_memory_.levels().shared + tree_memory_.mapped_data(),
        make_peak(0, [&](const ProcessUsage& other) { return steady_bytes(before, other); }).tree};
    largest_exited_->tree.push_back({pid, gone.seen.name, gone.attributed});
  }

  const Bytes unseen = tree_sample.faulted_unseen;
  const bool is_missed_burst =
      seconds - seconds_ > min_burst_seconds && unseen > burst_factor * previous_faulted_unseen_;
  previous_faulted_unseen_ = unseen;
  if (exits.processes == 0 && unseen == 0) return;
  const int all = std::max(exits.processes + tree_sample.never_seen, 1);
  exits.processes = is_missed_burst ? all : std::max(exits.processes, 1);
  exits.growth = unseen / all * exits.processes;
  if (exits.level + exits.growth <= peak() + peak_tolerance(peak())) return;
  const auto is_higher = [](const ExitGroup& a, const ExitGroup& b) {
    return a.level + a.growth > b.level + b.growth;
  };
  exit_groups_.insert(std::upper_bound(exit_groups_.begin(), exit_groups_.end(), exits, is_higher),
                      exits);
  exit_groups_.resize(std::min(exit_groups_.size(), max_exit_groups));
}

void HostLedger::raise_upper_bound(UpperBound bound, Bytes unscanned_mapped) {
  window_.upper_bound = std::max(window_.upper_bound, bound);
  window_.upper_bound_if_aliased =
      std::max(window_.upper_bound_if_aliased, {bound.bytes - unscanned_mapped, bound.cause});
}

/// Raises the upper bound by what may have overlapped since the previous tick: the growth of
/// running processes, either with all spikes or with the memory that others released.
void HostLedger::count_overlaps(const UsageByPid& before, Uncertainty uncertainty_before,
                                Bytes unscanned_before) {
  Bytes level_before = 0;
  for (const auto& [pid, usage] : before) level_before += usage.attributed;
  Bytes survivors = 0;
  Bytes spikes = 0;
  Bytes growth = 0;
  for (const auto& [pid, usage] : tree_memory_.processes()) {
    const ProcessUsage* earlier = usage.is_new ? nullptr : &before.at(pid);
    const Bytes grown =
        earlier
            ? std::max<Bytes>(
                  usage.seen.memory.resident.anonymous - earlier->seen.memory.resident.anonymous, 0)
            : 0;
    survivors += earlier ? earlier->attributed : 0;
    spikes += std::max(max_spike(before, usage), earlier ? grown : usage.anon_pss);
    growth += grown;
  }
  for (const auto& [base, rise] : {std::pair(survivors, spikes), std::pair(level_before, growth)}) {
    if (rise == 0) continue;
    window_.level = std::max(window_.level, base + rise);
    const Cause cause =
        rise > uncertainty_before.total() ? Cause::short_lived : cause_of(uncertainty_before);
    raise_upper_bound({base + rise + uncertainty_before.total(), cause}, unscanned_before);
  }
}

/// Copied and mapped pages persist, so memory that a scan does not find was not there earlier in
/// the window either, unless its process has released it.
void HostLedger::update_upper_bound(bool after_scan) {
  const Uncertainty uncertainty = tree_memory_.uncertainty();
  window_.lost_uncertainty += tree_memory_.lost_uncertainty();
  window_.level += tree_memory_.found_by_scan();
  if (after_scan) {
    const Bytes most = window_.level + window_.lost_uncertainty + uncertainty.total();
    window_.upper_bound.bytes = std::min(window_.upper_bound.bytes, most);
    window_.upper_bound_if_aliased.bytes = std::min(window_.upper_bound_if_aliased.bytes, most);
  }
  if (after_scan && uncertainty.total() < peak_tolerance(peak()) / 2)
    final_upper_bound_ = std::max(final_upper_bound_, std::exchange(window_, {}).upper_bound);
  window_.level = std::max(window_.level, level());
  raise_upper_bound({level() + uncertainty.total(), cause_of(uncertainty)},
                    tree_memory_.unscanned_mapped());
}

void HostLedger::tick(double seconds, const TreeSample& tree_sample) {
  const Uncertainty uncertainty_before = tree_memory_.uncertainty();
  const Bytes unscanned_before = tree_memory_.unscanned_mapped();
  const UsageByPid before = tree_memory_.update(tree_sample);
  record_exits(seconds, before, tree_sample);
  count_overlaps(before, uncertainty_before, unscanned_before);
  if (tree_sample.after_mapped_scan) correct_for_aliasing(before);
  update_upper_bound(tree_sample.after_anonymous_scan || tree_sample.after_mapped_scan);

  interval_peak_ = std::max(interval_peak_, level());
  if (level() > peak())
    raise_peak(make_peak(seconds, [](const ProcessUsage& usage) { return usage.attributed; }));
  count_spikes(seconds, before);
  seconds_ = seconds;
}

void HostLedger::restart(std::optional<pid_t> reset_pid) {
  if (reset_pid) tree_memory_.reset_high_water(*reset_pid);
  peak_ = peak_at_mapped_scan_ = {level(), seconds_};
  interval_peak_ = level();
  final_upper_bound_ = {};
  window_ = {};
  exit_groups_.clear();
  largest_exited_.reset();
  max_high_water_ = max_rss_before_exec_ = 0;
  for (const auto& [pid, usage] : tree_memory_.processes())
    max_high_water_ = std::max(max_high_water_, usage.seen.memory.high_water);
}

void HostLedger::close(Bytes largest_process_bytes, const ProcessShare& command) {
  const Bytes largest = std::max(largest_process_bytes, max_high_water_);
  for (ExitGroup& exits : exit_groups_)
    exits.growth = std::min(exits.growth, exits.processes * largest - exits.size);
  if (largest_process_bytes <= max_high_water_) return;
  if (max_aliased_ > 0) {
    final_upper_bound_ = std::max(final_upper_bound_, {largest - max_aliased_, Cause::mappings});
    return;
  }
  // Some process grew after its last sample. Assume that it was the largest one that exited, unless
  // that would have had to double, or a program that was replaced by an exec explains it.
  const bool may_precede_an_exec = largest <= max_rss_before_exec_ + peak_tolerance(largest);
  if (const auto& last = largest_exited_; last && !may_precede_an_exec) {
    const Bytes growth = largest - last->memory.resident.total();
    if (growth < last->memory.high_water) {
      Peak peak{0, last->seconds, last->tree};
      // As with a spike, the growth may be pages that other processes had mapped already.
      peak.tree.back().bytes += std::max<Bytes>(growth - last->maybe_shared, 0);
      for (const ProcessShare& process : peak.tree) peak.bytes += process.bytes;
      raise_peak(std::move(peak));
    }
  }
  raise_peak({largest, seconds_, {{command.pid, command.name, largest}}});
}

HostLedger::UpperBound HostLedger::upper_bound() const {
  UpperBound highest = std::max({UpperBound{peak()}, final_upper_bound_, window_.upper_bound});
  for (const ExitGroup& exits : exit_groups_)
    highest =
        std::max(highest, {exits.level + exits.growth,
                           exits.uncertainty > exits.growth ? Cause::copies : Cause::short_lived});
  return highest;
}

Bytes HostLedger::max_unscanned_mapped() const {
  Bytes highest = 0;
  for (const auto& [pid, usage] : tree_memory_.processes()) {
    const Bytes code = std::min(usage.seen.memory.code, usage.file.unscanned);
    highest = std::max(highest,
                       usage.file.unscanned - code + usage.shared.unscanned - usage.in_open_files);
  }
  return highest;
}

std::vector<ProcessShare> HostLedger::processes_at_peak() const {
  std::vector<ProcessShare> tree = peak_.tree;
  std::erase_if(tree, [](const ProcessShare& process) { return process.bytes == 0; });
  std::stable_sort(tree.begin(), tree.end(), [](auto& a, auto& b) { return a.bytes > b.bytes; });
  return tree;
}

}  // namespace hiwater
