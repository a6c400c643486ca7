#include "measure/host/ledger.hpp"

#include <utility>

#include "measure/host/between_ticks.hpp"

namespace hiwater {

template <class Part>
HostLedger::Peak HostLedger::tree_of(double seconds, Part part) const {
  Peak peak{.seconds = seconds};
  for (const auto& [pid, account] : tree_memory_.accounts()) {
    peak.tree.push_back({pid, account.seen.name, part(account)});
    peak.bytes += peak.tree.back().bytes;
  }
  return peak;
}

void HostLedger::offer(Peak peak) {
  recent_ = std::max(recent_, peak.bytes);
  if (peak.bytes > peak_.bytes) peak_ = std::move(peak);
}

/// Two spikes between the same ticks need not have overlapped, so only one of them counts, on top
/// of what the others held throughout.
void HostLedger::offer_spikes(double seconds, const UsageByPid& before) {
  const ProcessUsage* spiker = nullptr;
  Bytes height = 0;
  for (const auto& [pid, account] : tree_memory_.accounts()) {
    const Bytes spike = proven_spike(before, account, tree_memory_);
    if (const Bytes own = account.credit + spike - steady_credit(before, account);
        spike > 0 && own > height) {
      spiker = &account;
      height = own;
    }
    const Bytes mark = account.seen.memory.high_water;
    if (mark > highest_water_ && account.aliased == 0)
      offer({mark, seconds, {{pid, account.seen.name, mark}}});
    highest_water_ = std::max(highest_water_, mark);
  }
  if (!spiker) return;
  offer(tree_of(seconds, [&](const ProcessUsage& account) {
    return steady_credit(before, account) + (&account == spiker ? height : 0);
  }));
}

/// Until a pass shows otherwise, a process is taken to map no page twice.
void HostLedger::take_back_aliased(const UsageByPid& before) {
  Bytes aliased = 0;
  for (const auto& [pid, account] : tree_memory_.accounts()) {
    most_aliased_ = std::max(most_aliased_, account.aliased);
    if (!account.is_new && before.at(pid).aliased == 0) aliased += account.aliased;
  }
  if (aliased == 0) {
    peak_at_mapped_pass_ = peak_;
    return;
  }
  window_.level = window_.ceiling.bytes = std::max(window_.ceiling.bytes, peak()) - aliased;
  peak_ = peak_at_mapped_pass_;
  presumed_ = {};
}

void HostLedger::note_departures(double seconds, const UsageByPid& before,
                                 const TreeSample& tree_sample) {
  Departure departure;
  bool any_fork = false;
  double yield = 0;
  for (const auto& [pid, gone] : before) {
    departure.level += gone.credit + gone.presumed;
    if (tree_memory_.accounts().contains(pid)) continue;
    ++departure.processes;
    const Bytes doubt = std::max<Bytes>(gone.doubt.anonymous - gone.presumed, 0);
    departure.level += doubt;  // No pass can check it now.
    departure.doubt += doubt;
    yield = std::max(yield, gone.most_yield);
    departure.size += gone.exclusive;
    // A shell's forks are too small to have taken much.
    any_fork = any_fork || (gone.seen.only_forked && gone.seen.memory.resident.anonymous > 4 * mib);
    if (gone.presumed > 0) offer(std::exchange(presumed_, {}));
    if (largest_departed_ && gone.seen.memory.high_water <= largest_departed_->memory.high_water)
      continue;
    largest_departed_ = {
        gone.seen.memory, seconds_, seconds - seconds_,
        tree_memory_.levels().shared + tree_memory_.mapped_data(),
        tree_of(0, [&](const ProcessUsage& other) { return steady_credit(before, other); }).tree};
    largest_departed_->tree.push_back({pid, gone.seen.name, gone.credit});
  }

  // Those that were never seen are taken to have come one after another, unless forks were at
  // work, or a burst fell between two ticks that were far apart.
  const Bytes unseen = tree_sample.faulted_unseen;
  const bool is_missed_burst = seconds - seconds_ > 0.25 && unseen > 4 * unseen_before_;
  unseen_before_ = unseen;
  if (departure.processes == 0 && unseen == 0) return;  // A pass can still check what is presumed.
  const int all = std::max(departure.processes + tree_sample.never_seen, 1);
  departure.processes = is_missed_burst || any_fork ? all : std::max(departure.processes, 1);
  departure.growth =
      static_cast<Bytes>(double(unseen) * departure.processes / all * (any_fork ? yield : 1));
  if (departure.level + departure.growth <= peak() + peak_tolerance(peak())) return;
  const auto is_higher = [](const Departure& a, const Departure& b) {
    return a.level + a.growth > b.level + b.growth;
  };
  departures_.insert(std::upper_bound(departures_.begin(), departures_.end(), departure, is_higher),
                     departure);
  departures_.resize(std::min<std::size_t>(departures_.size(), 32));
}

/// Pages are copied and mapped for good, so what a pass does not find was not there before it
/// either, unless its process has let it go.
void HostLedger::follow_ceiling(const UsageByPid& before, Uncertainty doubt_before,
                                bool after_pass) {
  const auto cause_of = [](Uncertainty doubt) {
    return doubt.anonymous > doubt.mapped ? Cause::copies : Cause::mappings;
  };
  Bytes survivors = 0;
  Bytes excursions = 0;
  for (const auto& [pid, account] : tree_memory_.accounts()) {
    survivors += account.is_new ? 0 : before.at(pid).credit;
    excursions += possible_excursion(before, account);
  }
  if (excursions > 0) {
    window_.level = std::max(window_.level, survivors + excursions);
    const Cause cause =
        excursions > doubt_before.total() ? Cause::short_lived : cause_of(doubt_before);
    window_.ceiling =
        std::max(window_.ceiling, {survivors + excursions + doubt_before.total(), cause});
  }

  const Uncertainty doubt = tree_memory_.doubt();
  window_.lost_doubt += tree_memory_.lost_doubt();
  window_.level += tree_memory_.found();
  if (after_pass)
    window_.ceiling.bytes =
        std::min(window_.ceiling.bytes, window_.level + window_.lost_doubt + doubt.total());
  if (after_pass && doubt.total() < peak_tolerance(peak()) / 2)
    settled_ceiling_ = std::max(settled_ceiling_, std::exchange(window_, {}).ceiling);
  window_.level = std::max(window_.level, level());
  window_.ceiling = std::max(window_.ceiling, {level() + doubt.total(), cause_of(doubt)});
}

void HostLedger::tick(double seconds, const TreeSample& tree_sample) {
  const Uncertainty doubt_before = tree_memory_.doubt();
  const UsageByPid before = tree_memory_.update(tree_sample);
  note_departures(seconds, before, tree_sample);
  if (tree_sample.after_mapped_pass) take_back_aliased(before);
  follow_ceiling(before, doubt_before,
                 tree_sample.after_anonymous_pass || tree_sample.after_mapped_pass);
  if (tree_sample.after_anonymous_pass) presumed_ = {};

  recent_ = std::max(recent_, level());
  if (level() > peak())
    offer(tree_of(seconds, [](const ProcessUsage& account) { return account.credit; }));
  offer_spikes(seconds, before);
  if (level() + tree_memory_.presumed() > std::max(presumed_.bytes, peak()))
    presumed_ = tree_of(
        seconds, [](const ProcessUsage& account) { return account.credit + account.presumed; });

  seconds_ = seconds;
}

void HostLedger::restart(std::optional<pid_t> reset_pid) {
  if (reset_pid) tree_memory_.reset_mark(*reset_pid);
  peak_ = peak_at_mapped_pass_ = {level(), seconds_};
  recent_ = level();
  presumed_ = {};
  settled_ceiling_ = {};
  window_ = {};
  departures_.clear();
  largest_departed_.reset();
  highest_water_ = 0;
  for (const auto& [pid, account] : tree_memory_.accounts())
    highest_water_ = std::max(highest_water_, account.seen.memory.high_water);
}

void HostLedger::close(Bytes largest_process_bytes, const ProcessShare& command) {
  offer(std::exchange(presumed_, {}));
  const Bytes largest = std::max(largest_process_bytes, highest_water_);
  for (Departure& departure : departures_)
    departure.growth = std::min(departure.growth, departure.processes * largest - departure.size);
  if (largest_process_bytes <= highest_water_) return;
  if (most_aliased_ > 0) {
    settled_ceiling_ = std::max(settled_ceiling_, {largest - most_aliased_, Cause::mappings});
    return;
  }
  // Some process grew after we last saw it. The largest to have left is the one, if it can have
  // faulted the difference in before it went. Else it is one that we never saw.
  constexpr double most_bytes_a_second = 32.0 * gib;
  if (const auto& sight = largest_departed_) {
    const Bytes growth = largest - sight->memory.resident.total();
    const bool was_well_on_its_way = growth < sight->memory.high_water;
    if (was_well_on_its_way && double(growth) <= sight->unseen_seconds * most_bytes_a_second) {
      Peak peak{0, sight->seconds, sight->tree};
      // As with a spike, pages that others have mapped may be what it took.
      peak.tree.back().bytes += std::max<Bytes>(growth - sight->maybe_shared, 0);
      for (const ProcessShare& process : peak.tree) peak.bytes += process.bytes;
      offer(std::move(peak));
    }
  }
  offer({largest, seconds_, {{command.pid, command.name, largest}}});
}

HostLedger::Ceiling HostLedger::ceiling() const {
  Ceiling most = std::max({Ceiling{peak()}, settled_ceiling_, window_.ceiling});
  for (const Departure& departure : departures_)
    most =
        std::max(most, {departure.level + departure.growth,
                        departure.doubt > departure.growth ? Cause::copies : Cause::short_lived});
  return most;
}

Bytes HostLedger::unchecked_mappings() const {
  Bytes most = 0;
  for (const auto& [pid, account] : tree_memory_.accounts()) {
    const Bytes code = std::min(account.seen.memory.code, account.file.unchecked);
    most = std::max(
        most, account.file.unchecked - code + account.shared.unchecked - account.in_open_files);
  }
  return most;
}

std::vector<ProcessShare> HostLedger::processes_at_peak() const {
  std::vector<ProcessShare> tree = peak_.tree;
  std::erase_if(tree, [](const ProcessShare& process) { return process.bytes == 0; });
  std::stable_sort(tree.begin(), tree.end(), [](auto& a, auto& b) { return a.bytes > b.bytes; });
  return tree;
}

}  // namespace hiwater
