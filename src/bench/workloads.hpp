#pragma once

// The two real `Workload`s: a body timed by the host's clock, and one timed by device events too.

#include <cstdint>
#include <memory>
#include <vector>

#include "bench/device_timer.hpp"
#include "bench/sampling.hpp"
#include "probe/gpu/gpu.hpp"

namespace hiwater {

enum class Cache { hot, cold };

struct Body {
  detail::Loop prepare;  ///< Untimed, before each call. May be empty.
  detail::Loop call;
  Cache cache = Cache::hot;

  bool can_be_batched() const { return !prepare.repeat && cache == Cache::hot; }
};

class HostWorkload final : public Workload {
 public:
  HostWorkload(const Body& body, bool with_cpu_time) : body_(body), with_cpu_time_(with_cpu_time) {}

  Sample take(std::uint64_t calls) override;
  double now() override;

 private:
  void flush_cache();

  Body body_;
  bool with_cpu_time_;
  std::vector<char> flush_buffer_;
};

class DeviceWorkload final : public Workload {
 public:
  /// `gpu` reports the clock rate and throttling, and may be null.
  DeviceWorkload(const Body& body, DeviceTimer& timer, std::shared_ptr<Gpu> gpu, bool always_blocks)
      : body_(body), timer_(timer), gpu_(std::move(gpu)), always_blocks_(always_blocks) {}

  Sample take(std::uint64_t calls) override;
  double now() override;

  /// The body synchronises its stream, so the stream cannot be blocked, and the device time
  /// includes launch gaps.
  bool body_waits_for_stream() const { return consecutive_timeouts_ >= 2; }

  const Unavailable& why_no_gpu_time() const { return why_no_gpu_time_; }

 private:
  Body body_;
  DeviceTimer& timer_;
  std::shared_ptr<Gpu> gpu_;
  bool always_blocks_;  // If false, only every other sample blocks the stream.
  bool last_was_blocked_ = false;
  int consecutive_timeouts_ = 0;          // A single timeout may be due to a busy machine.
  std::optional<double> launch_seconds_;  // Per call, in the latest sample that did not time out.
  Unavailable why_no_gpu_time_;
};

}  // namespace hiwater
