#pragma once

#include <sys/types.h>

#include "inject/core/own_file.hpp"
#include "protocol/gpu_layout.hpp"

namespace hiwater::inject {

/// This process's view of the trace. All zero bytes are a closed file.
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

  /// Zeroed room, or 0 when the file cannot grow, which is marked.
  trace::Offset append(std::size_t bytes);

  /// Moves a stack's live amount, and the totals and the peak with it.
  void change_live(trace::StackEntry& stack, trace::Amount by);

  /// Keeps it, and what every stack holds now.
  void note_failure(trace::FailedAllocation failure);

 private:
  bool is_ours(const OwnFile& file) const;
  trace::Life lock_for_life(trace::Offset entry) const;
  void retire_ended_processes();
  void retire_ended_processes(const OwnFile& file);
  trace::ProcessEntry& note_devices();
  void change_total(trace::Tier tier, std::int64_t by);

  char* base_ = nullptr;
  ino_t inode_ = 0;
  trace::Offset own_process_ = 0;
};

/// Voids the verdict, with an errno for its cause.
void mark_dropped(int error);

/// For a process that has stopped recording, to say that it makes calls. Only the first call makes
/// system calls, and those are what any GPU runtime makes too. It may be null.
trace::Header* header_for_a_sandbox();

}  // namespace hiwater::inject
