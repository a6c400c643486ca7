#include "bench/workloads.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "base/system/clock.hpp"

namespace hiwater {

double HostWorkload::now() { return monotonic_seconds(); }
double DeviceWorkload::now() { return monotonic_seconds(); }

void HostWorkload::flush_cache() {
  constexpr std::size_t cache_line = 64;
  if (flush_buffer_.empty())
    flush_buffer_.resize(
        std::clamp<Bytes>(2 * ::sysconf(_SC_LEVEL3_CACHE_SIZE), 32 * mib, 256 * mib));
  for (std::size_t at = 0; at < flush_buffer_.size(); at += cache_line) ++flush_buffer_[at];
  keep(flush_buffer_.data());
}

Sample HostWorkload::take(std::uint64_t calls) {
  if (body_.prepare.repeat) body_.prepare(1);
  if (body_.cache == Cache::cold) flush_cache();
  const auto count = static_cast<double>(calls);
  const double cpu_before = with_cpu_time_ ? process_cpu_seconds() : 0;
  const Stopwatch stopwatch;
  body_.call(calls);
  Sample sample{stopwatch.seconds() / count};
  if (with_cpu_time_) sample.cpu_seconds = (process_cpu_seconds() - cpu_before) / count;
  return sample;
}

Sample DeviceWorkload::take(std::uint64_t calls) {
  if (body_.prepare.repeat) body_.prepare(1);
  if (body_.cache == Cache::cold) timer_.flush_cache();
  timer_.finish();

  const auto count = static_cast<double>(calls);
  // The first call never blocks the stream: it may compile or load a kernel, for which drivers
  // synchronise the stream.
  const bool blocks_stream = launch_seconds_ && !body_waits_for_stream() && !last_was_blocked_;
  if (blocks_stream) timer_.block_stream(0.03 + 3 * *launch_seconds_ * count);
  timer_.mark_start();
  const Stopwatch stopwatch;
  body_.call(calls);
  Sample sample{.launch_seconds = stopwatch.seconds() / count};
  timer_.mark_end();
  const bool no_timeout = timer_.finish();
  sample.seconds = stopwatch.seconds() / count;

  // With `always_blocks_` no sample is marked as blocked, so that each one counts for `time` too.
  last_was_blocked_ = sample.stream_blocked = blocks_stream && no_timeout && !always_blocks_;
  if (blocks_stream) consecutive_timeouts_ = no_timeout ? 0 : consecutive_timeouts_ + 1;
  // After a timeout, the launch time is mostly the timeout itself.
  if (no_timeout) launch_seconds_ = sample.launch_seconds;
  const Reading<double> elapsed = timer_.elapsed_seconds();
  if (elapsed) sample.gpu_seconds = elapsed.value() / count;
  if (!elapsed) why_no_gpu_time_ = elapsed.why();
  if (gpu_) {
    const std::lock_guard lock(gpu_->mutex());
    const GpuClock clock = gpu_->clock();
    if (clock.hertz) sample.clock_hertz = clock.hertz.value();
    sample.throttled = clock.throttled;
  }
  return sample;
}

}  // namespace hiwater
