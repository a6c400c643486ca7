#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/record.hpp"

namespace hiwater {

/// Where a profiled run goes, beside its record. "-" is standard output.
struct ProfileOutlets {
  std::optional<std::string> page;
  std::optional<std::string> folded;
  std::optional<std::string> pprof;
  std::optional<std::string> perfetto;

  /// Throws what `send` would, before the work is done.
  void require_writable() const;
  void send(const Record& record) const;
};

/// Profiles this very process and its forks, from construction until `stop`. There can be only one
/// at a time.
class OwnProfile {
 public:
  OwnProfile();
  OwnProfile(const OwnProfile&) = delete;
  OwnProfile& operator=(const OwnProfile&) = delete;
  ~OwnProfile();

  void stop();

  /// For the result of a scope that lay within its time. In a fork it adds nothing.
  void explain(Result& result);

 private:
  struct Tools;
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace hiwater
