#pragma once

#include <string>

namespace hiwater {

/// asvdb's locking protocol for a folder: a marker file, which works on network file systems. A
/// waiter deletes a marker that it has seen for five seconds, so the holder must call `renew` more
/// often than that. The constructor blocks until it has the lock.
class AsvLock {
 public:
  explicit AsvLock(std::string folder);
  AsvLock(const AsvLock&) = delete;
  AsvLock& operator=(const AsvLock&) = delete;
  ~AsvLock();

  void renew();

 private:
  void place_marker();

  std::string folder_;
  std::string marker_;
  double placed_at_seconds_ = 0;
};

}  // namespace hiwater
