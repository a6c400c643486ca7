#include "trace/event_drain.hpp"

#include <utility>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

constexpr double drain_interval_seconds = 0.05;

}  // namespace

EventDrain::EventDrain(trace::EventRing& ring, std::vector<std::unique_ptr<Analysis>> analyses)
    : ring_(ring),
      analyses_(std::move(analyses)),
      last_end_(ring.end_index()),
      earlier_end_(last_end_) {
  ring_.clear();
  ticker_.emplace([this](bool /*is_last*/) { return tick(); }, drain_interval_seconds);
}

void EventDrain::drain(std::uint64_t begin, std::uint64_t end) {
  ring_.take(begin, end, [this](const trace::Event& event) {
    for (const auto& analysis : analyses_) analysis->add(event);
  });
}

double EventDrain::tick() {
  const std::lock_guard lock(mutex_);
  // Each index is visited twice, since its producer may not have finished the first time.
  const std::uint64_t begin = std::exchange(earlier_end_, last_end_);
  last_end_ = ring_.end_index();
  drain(begin, last_end_);
  return drain_interval_seconds;
}

void EventDrain::report(Result& result, StackReader& stacks) {
  const std::lock_guard lock(mutex_);
  drain(0, ring_.end_index());
  for (const auto& analysis : analyses_) analysis->report(result, stacks);
  dropped_ += ring_.take_dropped_count();
  if (dropped_ > 0) {
    result.warnings.emplace_back(
        "hiwater did not keep up with the profiler, so the profile leaves some time out",
        counted(dropped_, "event") + " lost");
  }
}

}  // namespace hiwater
