// The `DeviceTimer` for OpenCL. It blocks the queue with a barrier that waits for a user event, the
// gate. A watchdog thread completes that event if the timeout expires.

#include <algorithm>
#include <mutex>

#include "base/system/clock.hpp"
#include "base/system/ticker.hpp"
#include "base/text/units.hpp"
#include "bench/device_timer.hpp"
#include "probe/runtime/opencl_api.hpp"

namespace hiwater {
namespace {

constexpr double after_any_deadline = 1e18;

/// The start and end events are barriers, so that an out-of-order queue is timed correctly too.
class OpenClTimer final : public DeviceTimer {
 public:
  OpenClTimer(std::shared_ptr<const OpenClApi> api, cl_command_queue queue)
      : api_(std::move(api)), queue_(queue), watchdog_([this](bool) { return watch(); }) {
    api_->queue_info(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context_, nullptr);
    api_->queue_info(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device_, nullptr);
  }
  OpenClTimer(const OpenClTimer&) = delete;
  OpenClTimer& operator=(const OpenClTimer&) = delete;
  ~OpenClTimer() override {
    open_gate(after_any_deadline);
    release(start_);
    release(end_);
    if (flush_buffer_) api_->release_buffer.call_unchecked(flush_buffer_);
  }

  void block_stream(double timeout_seconds) override {
    cl_event gate = api_->user_event.create(context_);
    {
      const std::lock_guard lock(mutex_);
      gate_ = gate;
      deadline_ = monotonic_seconds() + timeout_seconds;
      api_->retain_event(gate);  // The watchdog may release its reference at any time.
    }
    api_->barrier(queue_, 1, &gate, nullptr);
    release(gate);
    was_blocked_ = true;
  }

  void mark_start() override { mark(start_); }
  void mark_end() override { mark(end_); }

  bool finish() override {
    const bool opened_before_timeout = open_gate(after_any_deadline);
    api_->finish(queue_);
    return !std::exchange(was_blocked_, false) || opened_before_timeout;
  }

  Reading<double> elapsed_seconds() override {
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (api_->profile.unchecked(start_, CL_PROFILING_COMMAND_END, sizeof start, &start, nullptr) !=
            CL_SUCCESS ||
        api_->profile.unchecked(end_, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) !=
            CL_SUCCESS) {
      return Unavailable{Unavailable::Cause::not_supported,
                         "the queue lacks CL_QUEUE_PROFILING_ENABLE"};
    }
    if (start == 0 || end < start)
      return Unavailable{Unavailable::Cause::not_supported, "the driver gives barriers no times"};
    return static_cast<double>(end - start) * 1e-9;
  }

  void flush_cache() override {
    if (!flush_buffer_) {
      cl_ulong cache_bytes = 0;
      api_->device_info(device_, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, sizeof cache_bytes, &cache_bytes,
                        nullptr);
      // Twice the cache, in whole 8-byte patterns. Some drivers report only the L1, hence the
      // minimum.
      flush_bytes_ = std::clamp<std::size_t>(cache_bytes / 8 * 16, 64 * mib, 128 * mib);
      flush_buffer_ =
          api_->buffer.create(context_, cl_mem_flags{CL_MEM_READ_WRITE}, flush_bytes_, nullptr);
    }
    const cl_ulong pattern = 1;
    api_->fill(queue_, flush_buffer_, &pattern, sizeof pattern, 0, flush_bytes_, 0, nullptr,
               nullptr);
  }

  std::string pci_address() override { return pci_address_of(*api_, device_); }

 private:
  void release(cl_event& event) {
    if (event) api_->release_event.call_unchecked(std::exchange(event, nullptr));
  }

  void mark(cl_event& event) {
    release(event);
    api_->barrier(queue_, 0, nullptr, &event);
  }

  /// Opens the gate if it is closed and its deadline is not after `now`. Returns whether it did.
  bool open_gate(double now) {
    std::unique_lock lock(mutex_);
    if (!gate_ || now < deadline_) return false;
    cl_event gate = std::exchange(gate_, nullptr);
    lock.unlock();
    api_->complete_event.call_unchecked(gate, CL_COMPLETE);
    release(gate);
    return true;
  }

  /// The watchdog's tick. Returns the seconds until the next.
  double watch() {
    open_gate(monotonic_seconds());
    return 0.02;
  }

  std::shared_ptr<const OpenClApi> api_;
  cl_command_queue queue_;
  cl_context context_ = nullptr;
  cl_device_id device_ = nullptr;
  cl_event start_ = nullptr;
  cl_event end_ = nullptr;
  cl_mem flush_buffer_ = nullptr;
  std::size_t flush_bytes_ = 0;
  bool was_blocked_ = false;

  std::mutex mutex_;  // Guards `gate_` and `deadline_`.
  cl_event gate_ = nullptr;
  double deadline_ = 0;
  Ticker watchdog_;
};

}  // namespace

std::unique_ptr<DeviceTimer> make_opencl_timer(Stream stream) {
  if (!stream.handle) throw Error("the OpenCL queue is null");
  return std::make_unique<OpenClTimer>(OpenClApi::open().value(),
                                       static_cast<cl_command_queue>(stream.handle));
}

}  // namespace hiwater
