#pragma once

#include <string>

namespace hiwater {

/// asvdb's lock on a folder: a marker file, which works on network file systems. Others remove a
/// marker that they have watched for five seconds, so a holder must `renew` more often than that.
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
  double placed_at_ = 0;
};

}  // namespace hiwater
