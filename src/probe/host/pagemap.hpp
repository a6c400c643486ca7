#pragma once

// Finds which pages of an address range are resident. It needs permission to ptrace the process.
//
// /proc/PID/pagemap has one entry for each virtual page, so reading it takes 1 to 4 ms per GiB,
// resident or not. From Linux 6.7, its PAGEMAP_SCAN ioctl lists the resident ranges, skips the rest
// at no cost, and tells the shared zero page from real ones. On older kernels, large ranges that
// are mostly empty are counted from /proc/PID/smaps.

#include <optional>
#include <span>

#include "probe/host/address_space.hpp"

namespace hiwater {

/// The resident bytes of an address range, by kind of page.
struct ResidentPages {
  Bytes range = 0;             ///< The size of the whole range, resident or not.
  Bytes exclusive = 0;         ///< Anonymous, and mapped by no other process.
  Bytes shared_anonymous = 0;  ///< Copy-on-write after a fork, or the zero page (only read so far).
  Bytes file = 0;              ///< File-backed or shared memory.
  bool excludes_zero_page = false;

  Bytes resident() const { return exclusive + shared_anonymous + file; }
};

class Pagemap {
 public:
  /// Bits of an entry.
  static constexpr std::uint64_t present = std::uint64_t{1} << 63U;
  static constexpr std::uint64_t file_or_shared = std::uint64_t{1} << 61U;
  static constexpr std::uint64_t exclusive = std::uint64_t{1} << 56U;
  static std::uint64_t page_bytes();

  enum class ScanIoctl { if_available, never };
  explicit Pagemap(pid_t pid, ScanIoctl scan_ioctl = ScanIoctl::if_available);
  explicit operator bool() const { return static_cast<bool>(file_); }

  bool read(std::uint64_t first_page, std::span<std::uint64_t> entries) const;

  /// Its `range` is 0 if the pages cannot be read.
  ResidentPages count(std::uint64_t start, std::uint64_t bytes) const;

  /// The same, but it leaves out the zero page wherever the kernel can tell, at twice the cost.
  ResidentPages count_written(std::uint64_t start, std::uint64_t bytes) const;

 private:
  struct SmapsEntry {
    std::uint64_t start;
    std::uint64_t end;
    ResidentPages pages;
  };

  std::optional<ResidentPages> count_with_ioctl(std::uint64_t start, std::uint64_t end) const;
  ResidentPages count_every_entry(std::uint64_t start, std::uint64_t end) const;
  ResidentPages count_from_smaps(std::uint64_t start, std::uint64_t end) const;
  ResidentPages count_part_of(const SmapsEntry& mapping, std::uint64_t start,
                              std::uint64_t end) const;
  const std::vector<SmapsEntry>& smaps() const;

  pid_t pid_;
  Descriptor file_;
  mutable bool has_ioctl_;
  mutable Bytes empty_bytes_read_ = 0;
  mutable std::vector<SmapsEntry> smaps_;
};

}  // namespace hiwater
