#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/cpu_budget.hpp"
#include "measure/host/ledger.hpp"
#include "probe/host/process.hpp"
#include "probe/host/process_tree.hpp"

namespace hiwater {

/// Feeds a ledger from /proc, and reads no more of it than the peak needs.
class HostSampler {
 public:
  enum class Root { left_out, counted };

  HostSampler(pid_t root, Root counts);

  /// Returns whether anything has changed. `seconds` is since the start of the measurement.
  bool tick(double seconds);

  /// Starts a new peak from the present level.
  enum class RootMark { kept, reset };
  void restart(RootMark mark);

  HostLedger& ledger() { return ledger_; }

  /// The processes that were alive at the last tick, parents first.
  std::vector<ProcessShare> living() const;

  /// The CPU time of those, and of zombies, which no one's `wait` has accounted for yet. The root's
  /// is left out.
  double unreaped_cpu_seconds() const;

  /// Of the clients that hand their work to a daemon or another machine, those seen in the tree.
  const std::set<std::string>& delegating_clients() const { return delegating_clients_; }

  /// CPU time spent on page tables so far. It has budgets of its own.
  double pass_cpu_seconds() const { return pass_cpu_seconds_; }

 private:
  struct Member {
    Process process;
    ProcessState state;
    std::optional<ProcessMemory> memory;  // Empty for a zombie or a vfork child.
    std::optional<Resident> proportional_share;
  };

  void admit_newcomers(double seconds);
  Bytes refresh(Member& member);
  Bytes read_members(double seconds);
  void pass_if_worthwhile(double seconds, Bytes churn);

  pid_t root_;
  Root root_counts_;
  BirthWatch births_;
  double next_walk_seconds_ = 0;
  std::vector<Member> members_;
  HostLedger ledger_;
  std::set<std::string> delegating_clients_;

  CpuBudget resting_budget_{0.01, 0.100};
  double pass_cpu_seconds_a_byte_ = 0.010 / gib;
  double last_pass_seconds_ = 0;
  double last_churn_seconds_ = 0;
  Bytes churn_since_pass_ = 0;
  double pass_cpu_seconds_ = 0;
};

/// Whether a program of this name has its work done outside its own process tree.
bool delegates_its_work(std::string_view program_name);

}  // namespace hiwater
