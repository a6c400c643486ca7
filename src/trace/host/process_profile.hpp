#pragma once

// Attributes one process's resident pages to the stacks that allocated them.
//
// The injected library lists the live blocks in a block file. Mappings and large allocations are
// listed exactly. Small allocations are sampled, and each sample's weight is the bytes that it
// stands for. A block is charged its size (or weight) times the fraction of its pages that
// /proc/PID/pagemap shows resident, so pages that were never written cost nothing. A fork is
// charged only its exclusive pages, as `copied` if it inherited the block. Pages that are still
// shared copy-on-write count for the family's root. Stacks and static data come from regions.hpp.
//
// After a scan, `anonymous()` adds up to the process's anonymous RSS (for a fork, its own part):
// estimates that do not fit are scaled down, and what is left over is `freed` or `copied`. File and
// shared-memory pages are kept by file in `mapped()`, so that the tree can count each file once.
//
// Example, with 100 MiB of anonymous RSS: a 200 MiB mapping that is 30% resident gives 60 MiB, 200
// resident samples of weight 128 KiB give 25 MiB, and thread stacks give 5 MiB. The other 10 MiB is
// `freed`: kept by the allocator. It goes to the stacks that last held those pages.

#include <optional>

#include "measure/host/tree_memory.hpp"
#include "probe/host/pagemap.hpp"
#include "trace/host/block_file.hpp"
#include "trace/host/process_history.hpp"
#include "trace/host/regions.hpp"
#include "trace/host/unmapped_files.hpp"
#include "trace/phase_locator.hpp"

namespace hiwater {

class ProcessProfile {
 public:
  /// `inherited` is an upper bound on the anonymous memory that the process got from its parent.
  ProcessProfile(pid_t pid, Bytes inherited, const std::string& trace_folder, Labels& labels)
      : process_(pid), inherited_(inherited), folder_(trace_folder), labels_(labels) {}

  /// Updates the shares from the block file and the page tables. `is_urgent` means that this
  /// snapshot may be the last at this peak.
  void scan(const TreeMemory::ProcessUsage& usage, ForkRole role, bool is_urgent);

  /// Adds the last scan to the process's history, unless the process has begun to exit.
  void extend_history(const ProcessSample& sample, double seconds);
  const ProcessHistory& history() const { return history_; }

  /// Adds the blocks of the last scan to the phases in which they were allocated.
  void add_blocks_by_phase(const PhaseLocator& locator, std::map<phases::NodeId, Shares>& shares);

  /// Sends the process its sampled RSS, from which it measures its growth.
  void publish_rss(const TreeMemory::ProcessUsage& usage);

  /// What is known of a process that ended without running the exit hook, as when killed.
  struct FinalState {
    Shares unscanned;  ///< Block bytes that may have become resident since the last scan.
    trace::Block newest_block{};
  };
  /// Empty if the process exited normally or was never instrumented. Otherwise also updates the
  /// shares from the block file, as far as that is possible without page tables.
  std::optional<FinalState> read_after_exit();

  const Shares& anonymous() const { return anonymous_; }
  /// For a fork, the block pages that are still shared copy-on-write. They are not in `anonymous`.
  const Shares& shared_with_family() const { return shared_with_family_; }
  const MappedShares& mapped() const { return mapped_; }

  /// The RSS at the end of the last scan, minus the RSS in the `usage` that was passed to the scan.
  Bytes rss_change() const { return rss_change_; }
  const trace::Failure& failure() const { return failure_; }
  bool is_exiting() const { return is_exiting_; }
  double freed_in_other_arenas() const { return regions_.freed_in_other_arenas; }
  bool is_instrumented() const { return !path_.empty(); }
  bool lacks_page_tables() const { return lacks_page_tables_; }

 private:
  /// The cached pagemap result for the block in one slot.
  struct ScannedBlock {
    std::uint64_t serial = 0;
    std::uint64_t size = 0;
    ResidentPages pages;
    std::optional<phases::NodeId> phase;
    bool is_filling = false;  ///< More pages were resident than at the previous scan.
  };

  /// The blocks' resident bytes, grouped by how reliable the figures are.
  struct BlockShares {
    Shares exact;
    Shares sampled;
    std::multimap<double, Holder> maybe_zero;  ///< Shared pages that may be the zero page.
  };

  /// The process's anonymous bytes outside blocks, and file RSS, when the regions were last read.
  struct RegionsReading {
    double outside_blocks;
    Bytes files;
  };

  std::optional<BlockFile> read_blocks(const ProcessSample& sample);
  bool is_inherited(const trace::Block& block) const;
  void scan_blocks(const BlockFile& file);
  BlockShares attribute_blocks(const BlockFile& file);
  void refresh_regions(const BlockFile& file, const Resident& resident, double outside_blocks,
                       bool is_urgent);
  Shares fit_to_rss(BlockShares blocks, double anonymous) const;
  void attribute_freed(double bytes);
  void attribute_remainder(double remainder, const Resident& resident);

  Process process_;
  Bytes inherited_;
  const std::string& folder_;
  Labels& labels_;

  pid_t thread_ = 0;
  std::string path_;
  std::optional<Bytes> faulted_at_last_search_;
  Bytes published_rss_ = 0;
  ForkRole role_ = ForkRole::alone;
  std::uint64_t last_inherited_ = 0;
  std::uint32_t discards_ = 0;
  std::vector<ScannedBlock> scanned_;
  bool is_cache_stale_ = false;
  bool lacks_page_tables_ = false;

  LastOwners last_owners_;
  UnmappedFiles unmapped_files_;
  ProcessHistory history_;
  std::uint64_t allocated_bytes_ = 0;
  std::int64_t live_bytes_ = 0;
  bool is_exiting_ = false;

  Regions regions_;
  std::optional<RegionsReading> regions_read_at_;
  Bytes previous_rss_ = 0;

  Shares anonymous_;
  Shares shared_with_family_;
  MappedShares mapped_;
  Bytes rss_change_ = 0;
  trace::Failure failure_{};
};

}  // namespace hiwater
