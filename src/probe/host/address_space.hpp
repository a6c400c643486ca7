#pragma once

// Reads /proc/PID/maps and /proc/PID/pagemap, which need permission to ptrace the process.

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "probe/host/memory_files.hpp"

namespace hiwater {

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t offset = 0;
  bool is_readable = false;
  bool is_writable = false;
  FileId file;
  std::string name;  ///< A path, something like "[heap]", or nothing.

  /// False for device files, whose offsets need not identify pages. /dev/shm and /dev/zero count.
  bool is_file_backed() const;
};

/// `pid`, or another of its threads if the main thread has exited and so shows no memory in /proc.
pid_t living_thread_of(pid_t pid);

/// Sorted by address. Empty if /proc/PID/maps cannot be read.
std::vector<Mapping> mappings_of(pid_t pid);

/// The resident bytes of an address range, by kind of page.
struct ResidentPages {
  Bytes range = 0;             ///< The size of the whole range, resident or not.
  Bytes exclusive = 0;         ///< Anonymous, and mapped by no other process.
  Bytes shared_anonymous = 0;  ///< Copy-on-write after a fork, or the zero page (only read so far).
  Bytes file = 0;              ///< File-backed or shared memory.
};

/// A process's page table, as one 64-bit entry per virtual page. The constants are bits of an
/// entry.
class Pagemap {
 public:
  static constexpr std::uint64_t present = std::uint64_t{1} << 63U;
  static constexpr std::uint64_t file_or_shared = std::uint64_t{1} << 61U;
  static constexpr std::uint64_t exclusive = std::uint64_t{1} << 56U;
  static std::uint64_t page_bytes();

  explicit Pagemap(pid_t pid);
  explicit operator bool() const { return static_cast<bool>(file_); }

  bool read(std::uint64_t first_page, std::span<std::uint64_t> entries) const;

  /// Scanning pagemap takes 1 to 4 ms per GiB, resident or not, so huge ranges use smaps instead.
  ResidentPages count(std::uint64_t start, std::uint64_t bytes) const;

 private:
  ResidentPages count_from_pagemap(std::uint64_t start, std::uint64_t end) const;
  ResidentPages count_from_smaps(std::uint64_t start, std::uint64_t end) const;

  pid_t pid_;
  Descriptor file_;
  mutable std::string smaps_;
};

}  // namespace hiwater
