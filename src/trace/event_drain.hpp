#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/system/ticker.hpp"
#include "trace/analysis.hpp"

namespace hiwater {

/// Empties the event ring into the analyses of one run, from a thread of its own.
class EventDrain {
 public:
  /// Discards what is in the ring from before.
  EventDrain(trace::EventRing& ring, std::vector<std::unique_ptr<Analysis>> analyses);

  /// Has each analysis add its answer so far. It may be called at any time, and again later.
  void report(Result& result, StackReader& stacks);

 private:
  void drain(std::uint64_t begin, std::uint64_t end);
  double tick();

  trace::EventRing& ring_;
  std::mutex mutex_;  // Guards the analyses, the counts and the taking of events.
  std::vector<std::unique_ptr<Analysis>> analyses_;
  std::uint64_t last_end_ = 0;     // The ring's end index at the last tick,
  std::uint64_t earlier_end_ = 0;  // and at the tick before that.
  std::uint64_t dropped_ = 0;
  std::optional<Ticker> ticker_;  // Last, since its thread uses the others.
};

}  // namespace hiwater
