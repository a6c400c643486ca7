#pragma once

#include <sys/types.h>

#include "inject/core/scoped_file.hpp"
#include "protocol/gpu_layout.hpp"

namespace hiwater::inject {

/// This process's mapping of the GPU trace (protocol/gpu_layout.hpp). Closed when zero-filled.
class SharedFile {
 public:
  bool attach();

  /// BasicLockable. Everything below needs the lock.
  void lock();
  void unlock();

  trace::Header& header() const { return *reinterpret_cast<trace::Header*>(base_); }
  trace::Offset own_process() const { return own_process_; }

  template <class Entry>
  Entry& at(trace::Offset offset) const {
    return *reinterpret_cast<Entry*>(base_ + offset);
  }

  /// Appends zeroed bytes, and returns their offset. If the file cannot grow, marks records as
  /// dropped and returns 0.
  trace::Offset append(std::size_t bytes);

  /// Changes a stack's live amount, and updates the totals and the peak.
  void change_live(trace::StackEntry& stack, trace::Amount by);

  /// Records the failure, with a snapshot of what every stack holds.
  void note_failure(trace::FailedAllocation failure);

 private:
  bool is_ours(const ScopedFile& file) const;
  trace::Liveness lock_liveness(trace::Offset entry) const;
  void retire_ended_processes();
  trace::ProcessEntry& note_devices();
  void change_total(trace::Tier tier, std::int64_t by);

  char* base_ = nullptr;
  ino_t inode_ = 0;
  trace::Offset own_process_ = 0;
};

/// Tells hiwater that records were dropped, so that it reports no figures. `error` is an errno.
void mark_dropped(int error);

/// Maps the header in a process that has stopped recording, so that it can report its GPU calls.
/// Only the first call makes system calls, and only ones that any GPU runtime makes. May be null.
trace::Header* sandboxed_header();

}  // namespace hiwater::inject
