#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace hiwater {

/// Calls a function repeatedly on a thread of its own, which has all signals blocked.
class Ticker {
 public:
  /// `last` is true for the final call. Returns the seconds to wait before the next call.
  using Tick = std::function<double(bool last)>;

  static constexpr double forever = 1e9;

  /// If `stop` is given a timeout, `tick` may outlive the ticker and must own everything it uses.
  explicit Ticker(Tick tick, double first_wait_seconds = 0);
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

  /// Reschedules the next call to `seconds` from now.
  void wake_in(double seconds);

  /// Triggers the final call and waits for it. On a timeout, detaches the thread and returns false.
  bool stop(double timeout_seconds = forever);

  /// Returns and clears the message of the last exception from `tick`. Ticking continues after an
  /// exception, but that sample is lost.
  std::optional<std::string> take_failure();

  /// Whether any detached thread is still inside its `tick`. If so, the process must end with
  /// `_exit`, because the exit handlers of a stuck driver could hang too.
  static bool any_stuck();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace hiwater
