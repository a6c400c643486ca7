#include "trace/host/process_history.hpp"

#include <cmath>

namespace hiwater {
namespace {

constexpr double max_windows = 64;

/// A holder that is missing from either snapshot has a floor of 0, and so no cell.
void lower_to(CompactSnapshot& floors, const CompactSnapshot& other) {
  auto match = other.cells.begin();
  std::vector<CompactSnapshot::Cell> lowest;
  for (const CompactSnapshot::Cell& cell : floors.cells) {
    while (match != other.cells.end() && match->holder < cell.holder) ++match;
    if (match == other.cells.end() || cell.holder < match->holder) continue;
    lowest.push_back(match->bytes < cell.bytes ? *match : cell);
  }
  floors.cells = std::move(lowest);
}

}  // namespace

void ProcessHistory::append(Window window) {
  const auto index_of = [&](const Window& one) {
    return std::floor(one.work_seconds / window_seconds_);
  };
  if (!windows_.empty() && index_of(windows_.back()) == index_of(window)) {
    lower_to(windows_.back().floors, window.floors);
    windows_.back().live_bytes = std::min(windows_.back().live_bytes, window.live_bytes);
  } else {
    windows_.push_back(std::move(window));
  }
}

void ProcessHistory::add(const WorkClock::Activity& activity, const Shares& shares,
                         double live_bytes) {
  work_seconds_ = clock_.advance(activity);
  last_scan_seconds_ = activity.wall_seconds;
  ++scans_;
  while (work_seconds_ >= max_windows * window_seconds_) {
    window_seconds_ *= 2;
    for (Window& window : std::exchange(windows_, {})) append(std::move(window));
  }
  append({work_seconds_, live_bytes, compact({activity.wall_seconds, shares})});
}

void ProcessHistory::end_with(double live_bytes) {
  // The floor of the last few windows, since a temporary may have been live during one.
  constexpr std::size_t windows_to_compare = 3;
  if (windows_.size() < windows_to_compare) return;
  const double floor = std::ranges::min_element(windows_.end() - windows_to_compare, windows_.end(),
                                                {}, &Window::live_bytes)
                           ->live_bytes;
  bytes_released_at_end_ = std::max(floor - live_bytes, 0.0);
}

}  // namespace hiwater
