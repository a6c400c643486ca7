#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/host/ledger.hpp"
#include "measure/host/pace.hpp"
#include "measure/host/unmapped_shared.hpp"
#include "probe/host/process_tree.hpp"
#include "record/metrics/figure.hpp"

namespace hiwater {

/// Feeds a ledger from /proc, and reads no more of it than the peak needs.
class HostSampler {
 public:
  enum class Root { left_out, counted };

  HostSampler(pid_t root, Root counts, std::optional<double> interval_seconds = {});

  /// `seconds` is since the start of the measurement.
  void tick(double seconds);

  /// How long to wait for the next tick, given the CPU time that has gone since the last wait.
  double wait_after(double seconds, double cpu_seconds);

  bool has_fixed_pace() const { return pace_.is_fixed(); }

  /// Settles any doubt about the present level now, whatever that costs. It follows a tick.
  void settle(double seconds);

  /// From now on a pass is worth its cost below the peak too.
  void settle_every_level() { settles_every_level_ = true; }

  /// Has a function give the root's peak, in place of the kernel's.
  void take_root_peak_from(std::function<Bytes(const ProcessMemory&)> peak_given) {
    root_peak_given_ = std::move(peak_given);
  }

  /// Starts a new peak from the present level. So must that function, if there is one.
  void restart();

  HostLedger& ledger() { return ledger_; }

  /// A lower bound, if the most that it can have been is much more.
  Figure peak() const;

  /// The processes that were alive at the last tick, parents first.
  std::vector<ProcessShare> living() const;

  /// Whether any of them may have work ahead. The forks of a pool whose parent has left them behind
  /// have none: they have worked, and have been idle since `idle_since_seconds`.
  bool has_work_ahead(double idle_since_seconds) const;

  /// The CPU time of those, and of zombies, which no one's `wait` has accounted for yet. The root's
  /// is left out.
  double unreaped_cpu_seconds() const;

  /// The CPU time that was last seen of processes whose parent ignores SIGCHLD, which the kernel
  /// discards when they end. Empty if there were none.
  std::optional<double> discarded_cpu_seconds() const { return discarded_cpu_seconds_; }

  /// Of the clients that hand their work to a daemon or another machine, those seen in the tree.
  const std::set<std::string>& delegating_clients() const { return delegating_clients_; }

 private:
  struct Member {
    Process process;
    ProcessState state;
    std::optional<ProcessMemory> memory;  // Empty for a zombie or a vfork child.
    bool is_gone = false;
    bool was_passed = false;
    std::map<FileId, Bytes> open_files;
    std::optional<AnonymousShare> anonymous_share;
    std::optional<MappedShare> mapped_share;
    double last_busy_seconds = 0;
  };

  int admit_newcomers(double seconds);
  Bytes refresh(Member& member);
  void note_end_of(const ProcessState& last_seen);
  ProcessSample sight(Member& member, std::set<FileId>& files_counted);
  void read_members(double seconds, TreeSample tree_sample);
  void pass_if_worthwhile(double seconds);
  template <class Read>
  void pass(HostPace::Pass& kind, double seconds, Read read);
  void pass_over_anonymous_pages(double seconds);
  void pass_over_mapped_pages(double seconds);
  Bytes size_to_walk(bool mapped) const;
  Bytes bytes_written() const;

  pid_t root_;
  Root root_counts_;
  std::vector<Member> members_;  // The root is first, even if it is left out.
  BirthWatch births_;
  SharedMemoryWatch shared_memory_;
  UnmappedShared unmapped_shared_;
  Bytes written_at_start_ = 0;
  Bytes most_not_resident_ = 0;
  std::set<pid_t>
      pids_ignoring_sigchld_;  // Kept after they end, as their children may end with them.
  std::optional<double> discarded_cpu_seconds_;
  double next_walk_seconds_ = 0;
  std::int64_t faults_ = 0;  // Of the members and all whom they have reaped.
  HostLedger ledger_;
  std::set<std::string> delegating_clients_;
  std::string closed_process_;  // Whose page tables could not be read.
  std::optional<pid_t> hidden_process_;

  std::function<Bytes(const ProcessMemory&)> root_peak_given_;

  bool settles_every_level_ = false;
  HostPace pace_;
  HostPace::Motion motion_ = HostPace::Motion::still;
  HostPace::Pass anonymous_pass_{0.015 / gib};
  HostPace::Pass mapped_pass_{0.020 / gib};
  double last_churn_seconds_ = 0;
  double last_fork_seconds_ = -1;
  double pass_cpu_seconds_ = 0;  // Since the last wait.
};

/// Whether a program of this name has its work done outside its own process tree.
bool delegates_its_work(std::string_view program_name);

}  // namespace hiwater
