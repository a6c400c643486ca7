#pragma once

// The arithmetic of the host peak, apart from the reading of /proc. docs/method.md explains it.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probe/host/process.hpp"
#include "record/record.hpp"

namespace hiwater {

/// One live process at one tick. A vfork child is left out, as its memory is its parent's.
struct Sighting {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  bool only_forked = false;
  ProcessMemory memory;
  /// From a pass over the page tables, made between the previous tick and this one.
  std::optional<Resident> proportional_share;
};

/// Keeps, for each process, a share of the tree's memory such that the shares never add up to more
/// than the tree holds. So the peak is approached from below, and no page counts twice.
class HostLedger {
 public:
  void tick(double seconds, const std::vector<Sighting>& sightings);

  /// Takes the largest peak of any one process that has ended, which the kernel tells at the end.
  void close(Bytes largest_process_bytes, const ProcessShare& command);

  /// Forgets the peak so far. `reset_pid` names a process whose kernel mark has just been reset.
  void restart(std::optional<pid_t> reset_pid);

  Bytes level() const { return level_; }

  /// Calls `visit` with each process's part of the level.
  template <class Visit>
  void for_each_process(Visit visit) const {
    for (const auto& [pid, account] : accounts_)
      visit(ProcessShare{pid, account.name, account.credit});
  }

  /// The highest level since `start_interval`.
  Bytes recent() const { return recent_; }
  void start_interval() { recent_ = 0; }

  Bytes peak() const { return peak_; }
  double peak_seconds() const { return peak_seconds_; }

  /// Largest first. They add up to `peak()`.
  std::vector<ProcessShare> processes_at_peak() const;

  /// The most that the tree can hold now: every shared page counted for each of its users.
  Bytes ceiling() const { return ceiling_; }

 private:
  struct Account {
    std::string name;
    bool only_forked = false;
    ProcessMemory memory;
    Resident share;
    Bytes credit = 0;         // The share, and what the tree must hold beyond all of the shares.
    Bytes steady_credit = 0;  // What it held all the time since the previous tick.
    Bytes spike = 0;          // How far above `credit` it went in that time.
  };
  using Accounts = std::map<pid_t, Account>;

  /// A moment at which one process may have held more than we saw.
  struct LastSight {
    pid_t pid = 0;
    ProcessMemory memory;
    double seconds = 0;
    double unseen_seconds = 0;
    std::vector<ProcessShare> tree;
  };

  Account carry_forward(const Sighting& sighting, const Accounts& now) const;
  void find_spikes(Accounts& now) const;
  void note_departures(double seconds, const Accounts& now);
  void offer(double seconds, std::vector<ProcessShare> tree);

  Accounts accounts_;
  double seconds_ = 0;
  Bytes level_ = 0;
  Bytes recent_ = 0;
  Bytes ceiling_ = 0;
  Bytes peak_ = 0;
  double peak_seconds_ = 0;
  std::vector<ProcessShare> at_peak_;
  Bytes highest_water_ = 0;
  std::optional<LastSight> largest_departed_;
};

}  // namespace hiwater
