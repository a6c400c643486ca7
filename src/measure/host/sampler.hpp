#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/host/ledger.hpp"
#include "measure/host/sampling_schedule.hpp"
#include "measure/host/unmapped_shared.hpp"
#include "probe/host/process_tree.hpp"
#include "record/metrics/figure.hpp"

namespace hiwater {

/// Samples a process tree from /proc into a HostLedger. Each tick reads `stat`, and `status` if the
/// process has changed. Page tables are scanned only when the result could change the peak.
class HostSampler {
 public:
  enum class Root { left_out, counted };

  HostSampler(pid_t root, Root counts, std::optional<double> interval_seconds = {});

  /// `seconds` is since the start of the measurement.
  void tick(double seconds);

  /// The seconds until the next tick, given the CPU time used since the last wait.
  double wait_after(double seconds, double cpu_seconds);

  bool has_fixed_interval() const { return schedule_.is_fixed(); }

  /// Scans page tables now if the level is uncertain, whatever the cost. Call it after a tick.
  void resolve_uncertainty(double seconds);

  /// From now on, scans also resolve levels below the peak, as phases need.
  void scan_below_peak_too() { scans_below_peak_ = true; }

  /// Makes `high_water_of` supply the root process's peak RSS, in place of VmHWM.
  void override_root_high_water(std::function<Bytes(const ProcessMemory&)> high_water_of) {
    root_high_water_ = std::move(high_water_of);
  }

  /// Starts a new peak from the current level. The caller must restart any such override too.
  void restart();

  HostLedger& ledger() { return ledger_; }

  /// Marked as a lower bound if the true peak may be higher by more than `peak_tolerance`.
  Figure peak() const;

  /// The processes that were alive at the last tick, parents first.
  std::vector<ProcessShare> live_processes() const;

  /// Whether a live process may still have work to do. Abandoned pool workers do not count: forks
  /// that have used CPU time, and have been idle since `idle_since_seconds`.
  bool has_work_ahead(double idle_since_seconds) const;

  /// The CPU time of live processes and zombies, which no `wait` has reported yet. It excludes the
  /// root's.
  double unreaped_cpu_seconds() const;

  /// The last sampled CPU time of processes whose parent ignores SIGCHLD. The kernel discards that
  /// time when they exit. Empty if there were no such processes.
  std::optional<double> discarded_cpu_seconds() const { return discarded_cpu_seconds_; }

  /// Programs seen in the tree that hand their work to a daemon or another machine.
  const std::set<std::string>& delegating_clients() const { return delegating_clients_; }

 private:
  struct Member {
    Process process;
    ProcessState state;
    std::optional<ProcessMemory> memory;  // Empty for a zombie or a vfork child.
    bool is_gone = false;
    bool was_scanned = false;
    std::map<FileId, Bytes> open_files;
    std::optional<AnonymousShare> anonymous_share;
    std::optional<MappedShare> mapped_share;
    double last_busy_seconds = 0;
  };

  int add_new_processes(double seconds);
  Bytes refresh(Member& member);
  void record_exit(const ProcessState& last_seen);
  ProcessSample make_sample(Member& member, std::set<FileId>& files_counted);
  void read_members(double seconds, TreeSample tree_sample);
  void scan_if_worthwhile(double seconds);
  template <class Read>
  void run_scan(SamplingSchedule::ScanHistory& history, double seconds, Read read);
  void scan_anonymous_pages(double seconds);
  void scan_mapped_pages(double seconds);
  Bytes bytes_to_scan(bool mapped) const;
  Bytes bytes_written() const;

  pid_t root_;
  Root root_counts_;
  std::vector<Member> members_;  // The root is first, even if it is left out.
  NewProcessWatch births_;
  SharedMemoryWatch shared_memory_;
  UnmappedShared unmapped_shared_;
  Bytes written_at_start_ = 0;
  Bytes max_not_resident_ = 0;
  std::set<pid_t> pids_ignoring_sigchld_;  // Kept after exit, as children may exit with them.
  std::optional<double> discarded_cpu_seconds_;
  double next_walk_seconds_ = 0;
  std::int64_t faults_ = 0;  // Page faults of the members and their reaped children.
  HostLedger ledger_;
  std::set<std::string> delegating_clients_;
  std::string unreadable_process_;  // The name of a process whose page tables we may not read.
  std::optional<pid_t> hidden_process_;

  std::function<Bytes(const ProcessMemory&)> root_high_water_;

  bool scans_below_peak_ = false;
  SamplingSchedule schedule_;
  SamplingSchedule::Motion motion_ = SamplingSchedule::Motion::still;
  // The first guesses at their CPU seconds per byte. Each scan measures that anew.
  SamplingSchedule::ScanHistory anonymous_scan_{0.015 / gib};
  SamplingSchedule::ScanHistory mapped_scan_{0.020 / gib};
  double last_churn_seconds_ = 0;
  double last_fork_seconds_ = -1;
  double scan_cpu_seconds_ = 0;  // Since the last wait.
};

/// Whether a program of this name has its work done outside its own process tree.
bool delegates_its_work(std::string_view program_name);

}  // namespace hiwater
