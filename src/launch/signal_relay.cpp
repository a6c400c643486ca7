#include "launch/signal_relay.hpp"

#include <algorithm>

namespace hiwater {
namespace {

// Slurm and systemd signal a job's processes one by one, so the keeper's copy may come second.
constexpr double grace_seconds = 0.05;
// On a loaded machine hiwater's report may come long after the keeper's own copy.
constexpr double match_window_seconds = 2;

bool take_match(std::vector<SignalRelay::Arrival>& earlier, const SignalRelay::Arrival& arrival) {
  const auto match = std::find_if(earlier.begin(), earlier.end(), [&](const auto& other) {
    return other.signal == arrival.signal && other.sender == arrival.sender;
  });
  if (match == earlier.end()) return false;
  earlier.erase(match);
  return true;
}

}  // namespace

void SignalRelay::reached_hiwater(const Arrival& arrival) {
  std::erase_if(at_keeper_,
                [&](auto& old) { return arrival.seconds - old.seconds > match_window_seconds; });
  if (!take_match(at_keeper_, arrival)) at_hiwater_.push_back(arrival);
}

void SignalRelay::reached_keeper(const Arrival& arrival) {
  if (take_match(at_hiwater_, arrival)) return;
  if (at_keeper_.size() == 64) at_keeper_.erase(at_keeper_.begin());
  at_keeper_.push_back(arrival);
}

std::vector<int> SignalRelay::take_due(double now) {
  std::vector<int> due;
  while (!at_hiwater_.empty() && *next_due_seconds() <= now) {
    due.push_back(at_hiwater_.front().signal);
    at_hiwater_.erase(at_hiwater_.begin());
  }
  return due;
}

std::optional<double> SignalRelay::next_due_seconds() const {
  if (at_hiwater_.empty()) return std::nullopt;
  return at_hiwater_.front().seconds + grace_seconds;
}

}  // namespace hiwater
