#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace hiwater {

/// Calls a function over and over on a thread of its own, which takes no signals.
class Ticker {
 public:
  /// Gets whether this is the last call, and returns the seconds to wait before the next.
  using Tick = std::function<double(bool last)>;

  static constexpr double forever = 1e9;

  /// `tick` must own what it uses if `stop` is ever given a time limit.
  explicit Ticker(Tick tick, double first_wait_seconds = 0);
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

  /// Replaces the wait that is under way.
  void wake_in(double seconds);

  /// Asks for the last call, and waits for it. If that takes too long, the thread is left to
  /// finish by itself, and the answer is false.
  bool stop(double patience_seconds = forever);

  /// Why a tick threw, if one has since this was last asked. The ticks go on, but one is missing.
  std::optional<std::string> take_failure();

  /// Whether a thread that was left behind is still inside its call. A process must then end
  /// without running exit handlers, since a stuck driver has some.
  static bool any_stuck();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace hiwater
