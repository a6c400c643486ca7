#pragma once

#include <sys/types.h>

#include "trace/layout.hpp"

namespace hiwater::inject {

/// This process's view of the trace, which lies in the same folder as this library. No descriptor
/// is kept, since programs close those that they do not know. All zero bytes are a closed file.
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

 private:
  int open_file() const;
  void retire_ended_processes();

  char* base_ = nullptr;
  ino_t inode_ = 0;
  trace::Offset own_process_ = 0;
};

/// Voids the verdict, with an errno for its cause.
void mark_dropped(int error);

}  // namespace hiwater::inject
