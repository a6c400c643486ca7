#pragma once

#include <optional>

#include "measure/host/tree_memory.hpp"
#include "probe/host/address_space.hpp"
#include "trace/host/block_file.hpp"
#include "trace/host/regions.hpp"

namespace hiwater {

/// Who holds one process's resident pages: its blocks, weighed by its page tables.
class ProcessProfile {
 public:
  /// `inherited` is the most anonymous memory that it can have from its parent.
  ProcessProfile(pid_t pid, Bytes inherited, const std::string& trace_folder, Labels& labels)
      : process_(pid), inherited_(inherited), folder_(trace_folder), labels_(labels) {}

  /// An urgent look may be the last at this peak.
  void look(const TreeMemory::ProcessUsage& account, Kin kin, bool is_urgent);

  /// Lets the process know from what size it has to measure its growth.
  void tell_size(const TreeMemory::ProcessUsage& account);

  /// What one that ended without warning held at the last.
  struct Remains {
    Shares unread;  ///< What it may have filled since the last look.
    trace::Block newest{};
  };
  /// Nothing if it has said goodbye, or was never entered. Otherwise the shares are brought up to
  /// date too, as far as they can be without its page tables.
  std::optional<Remains> after_its_end();

  const Shares& anonymous() const { return anonymous_; }
  /// What a fork has in common with its family. It is in no other of its shares.
  const Shares& in_common() const { return in_common_; }
  const MappedShares& mapped() const { return mapped_; }

  /// By how much its size at the last look differed from what the account said.
  Bytes drift() const { return drift_; }
  const trace::Failure& failure() const { return failure_; }
  bool is_entered() const { return !path_.empty(); }
  bool lacks_page_tables() const { return lacks_page_tables_; }

 private:
  /// What the page tables last said of the block in one slot.
  struct Known {
    std::uint64_t serial = 0;
    std::uint64_t size = 0;
    ResidentPages pages;
    bool is_filling = false;
  };

  /// The blocks' shares, by how far they can be trusted.
  struct Weighed {
    Shares exact;
    Shares sampled;
    std::multimap<double, Holder> maybe_zero;  ///< Pages in common that may be the zero page.
  };

  struct RegionsReading {
    double outside_blocks;
    Bytes files;
  };

  std::optional<BlockFile> read_blocks(const ProcessSample& seen);
  bool is_copy(const trace::Block& block) const;
  void read_pages(const BlockFile& file);
  Weighed weigh(const BlockFile& file);
  void refresh_regions(const BlockFile& file, const Resident& resident, double outside_blocks,
                       bool is_urgent);
  Shares fitted(Weighed weighed, double anonymous) const;
  void name_the_remainder(double remainder, const Resident& resident);

  Process process_;
  Bytes inherited_;
  const std::string& folder_;
  Labels& labels_;

  pid_t thread_ = 0;
  std::string path_;
  std::optional<Bytes> sought_at_faults_;
  Bytes told_ = 0;
  Kin kin_ = Kin::alone;
  std::uint64_t last_inherited_ = 0;
  std::uint32_t discards_ = 0;
  std::vector<Known> known_;
  bool is_cache_doubtful_ = false;
  bool lacks_page_tables_ = false;

  Regions regions_;
  std::optional<RegionsReading> regions_read_at_;
  Bytes size_before_ = 0;

  Shares anonymous_;
  Shares in_common_;
  MappedShares mapped_;
  Bytes drift_ = 0;
  trace::Failure failure_{};
};

}  // namespace hiwater
