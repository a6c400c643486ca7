#pragma once

// The arithmetic of the host's level, apart from the reading of /proc. docs/method.md explains it.

#include <array>
#include <map>
#include <string>

#include "measure/host/process_sample.hpp"

namespace hiwater {

/// How much more than its level the tree may hold.
struct Uncertainty {
  Bytes anonymous = 0;  ///< Pages that forks may have copied.
  Bytes mapped = 0;     ///< Mapped pages that may be new to the tree.

  Bytes total() const { return anonymous + mapped; }
};

/// What the tree holds at one tick. Each process has a share, and the shares never add up to more
/// than the tree holds. What they may leave out is kept as doubt, until a pass settles it.
class TreeMemory {
 public:
  /// A process's part of one kind of mapped page.
  struct Claim {
    Bytes share = 0;
    Bytes unchecked = 0;  ///< Mapped since the last pass.
  };

  struct ProcessUsage {
    ProcessSample seen;
    int family = 0;          ///< Those who may share its anonymous pages. 0 is anyone.
    Bytes anonymous = 0;     ///< Its share.
    Bytes exclusive = 0;     ///< Of that, what no other process has.
    Bytes unexplained = 0;   ///< Faults since the last pass that did not make it grow.
    Bytes in_last_pass = 0;  ///< Of those, the ones that the pass may have counted after all.
    Claim file;
    Claim shared;
    Bytes in_open_files = 0;
    Bytes aliased = 0;   ///< The most that its size was found to count twice.
    bool is_new = true;  ///< Born, or made another program, since the previous tick.

    Bytes credit = 0;       ///< Its shares, and what the tree must hold beyond all of the shares.
    Bytes presumed = 0;     ///< What it will have copied too, if it goes on as it has.
    double most_yield = 1;  ///< The most of its faults that can be expected to be copies.
    Uncertainty doubt;
  };
  using UsageByPid = std::map<pid_t, ProcessUsage>;

  /// Returns the accounts as they were.
  UsageByPid update(const TreeSample& tree_sample);

  const UsageByPid& accounts() const { return accounts_; }
  Bytes level() const { return levels_.total(); }
  const Resident& levels() const { return levels_; }

  /// The most that one process has mapped of files other than its code.
  Bytes mapped_data() const { return mapped_data_; }

  /// What there is reason to suspect. It marks a peak.
  Uncertainty doubt() const { return doubt_; }
  /// Of that, what can be expected to be there.
  Bytes presumed() const { return presumed_; }
  /// All that the counters allow. It only calls for a pass.
  Uncertainty room() const { return room_; }

  /// Of the doubt, what the last update dropped unsettled, as processes ended or let pages go.
  Bytes lost_doubt() const { return lost_doubt_; }
  /// What the last update's passes added to the level.
  Bytes found() const { return found_; }

  bool may_share_anonymous_pages(pid_t pid) const;

  /// This process's peak starts afresh from its size.
  void reset_mark(pid_t pid);

 private:
  ProcessUsage open_account(const ProcessSample& seen, UsageByPid& now);
  ProcessUsage carry_forward(ProcessUsage account, const ProcessSample& seen);
  void follow_mapping(Claim& claim, Bytes change);
  void close_account(const ProcessUsage& gone);
  void apply_anonymous_pass(const UsageByPid& before);
  void apply_mapped_pass(const UsageByPid& before);
  void settle_families();
  void settle_credits();
  void weigh_doubts();

  UsageByPid accounts_;
  std::map<int, int> family_sizes_;
  int families_ = 0;
  Uncertainty unowned_;  // Shares that were let go, of pages that others may still have.
  Bytes unmapped_since_pass_ = 0;
  Bytes open_files_ = 0;
  Bytes open_files_at_pass_ = 0;
  /// What part of the unexplained faults the last two passes found to be copies, the least and the
  /// most.
  std::array<std::optional<std::pair<double, double>>, 2> yields_;

  Resident shares_;
  Resident levels_;
  Bytes mapped_data_ = 0;
  Uncertainty doubt_;
  Uncertainty room_;
  Bytes presumed_ = 0;
  Bytes lost_doubt_ = 0;
  Bytes found_ = 0;
};

}  // namespace hiwater
