#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/record.hpp"

namespace hiwater {

/// The files that a profile is exported to, besides the record. "-" is standard output.
struct ProfileOutputs {
  std::optional<std::string> page;
  std::optional<std::string> folded;
  std::optional<std::string> pprof;
  std::optional<std::string> perfetto;

  void send(const Record& record) const;
};

/// Profiles the calling process and its forks, from construction until `stop`. Only one can exist
/// at a time.
class OwnProfile {
 public:
  OwnProfile();
  OwnProfile(const OwnProfile&) = delete;
  OwnProfile& operator=(const OwnProfile&) = delete;
  ~OwnProfile();

  void stop();

  /// Stops, and adds the profiles to the result of a scope that ran while profiling was on. In a
  /// forked child it adds nothing.
  void explain(Result& result);

 private:
  struct SharedState;
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace hiwater
