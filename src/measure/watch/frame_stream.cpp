#include "measure/watch/frame_stream.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <mutex>

#include "base/system/clock.hpp"

namespace hiwater {
namespace {

constexpr double memory_poll_seconds = 0.1;
constexpr std::size_t max_queued_frames = 256;  // The reader may be stuck on a full pipe.

bool has_new_peak(const WatchFrame& frame) {
  return std::any_of(frame.devices.begin(), frame.devices.end(),
                     [](auto& d) { return d.memory.peak_is_new; }) ||
         std::any_of(frame.trees.begin(), frame.trees.end(),
                     [](auto& tree) { return tree.host.peak_is_new || tree.gpu.peak_is_new; });
}

}  // namespace

bool all_trees_ended(const WatchFrame& frame) {
  return !frame.trees.empty() &&
         std::all_of(frame.trees.begin(), frame.trees.end(), [](auto& tree) { return tree.gone; });
}

struct FrameStream::Shared {
  Watcher watcher;
  double interval_seconds;
  double start_seconds = monotonic_seconds();
  double interval_end_seconds = 0;
  Descriptor ready{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  std::vector<WatchFrame> queued;

  double tick() {
    const double seconds = monotonic_seconds() - start_seconds;
    const bool ends_interval = seconds >= interval_end_seconds;
    if (ends_interval)
      interval_end_seconds = std::max(interval_end_seconds + interval_seconds, seconds);
    const WatchFrame& frame = watcher.sample(seconds, ends_interval);
    if (ends_interval || has_new_peak(frame) || all_trees_ended(frame)) {
      const std::lock_guard lock(mutex);
      if (queued.size() == max_queued_frames) queued.pop_back();
      queued.push_back(frame);
      ::eventfd_write(ready.number(), 1);
    }
    return std::min(memory_poll_seconds,
                    interval_end_seconds - (monotonic_seconds() - start_seconds));
  }
};

FrameStream::FrameStream(Watcher watcher, double interval_seconds)
    : shared_(new Shared{std::move(watcher), interval_seconds}),
      ticker_([shared = shared_](bool last) { return last ? 0 : shared->tick(); }) {}

int FrameStream::descriptor() const { return shared_->ready.number(); }

std::vector<WatchFrame> FrameStream::take() {
  if (const auto failure = ticker_.take_failure()) throw Error(*failure);
  const std::lock_guard lock(shared_->mutex);
  eventfd_t count = 0;
  ::eventfd_read(descriptor(), &count);
  return std::exchange(shared_->queued, {});
}

}  // namespace hiwater
