// The `DeviceTimer` for CUDA and HIP.

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "base/text/vocabulary.hpp"
#include "bench/device_timer.hpp"
#include "probe/runtime/cuda_api.hpp"

namespace hiwater {
namespace {

/// Blocks a stream with a host callback that waits until `open` or the deadline. Unlike a spinning
/// kernel, a callback needs no device compiler.
struct Gate {
  std::chrono::steady_clock::time_point deadline;
  std::mutex mutex;
  std::condition_variable opened;
  bool is_open = false;
  bool timed_out = false;

  /// Runs on a driver thread. Takes ownership of `owner`, a heap-allocated `shared_ptr<Gate>`.
  static void wait(void* /*stream*/, int /*status*/, void* owner) {
    const std::unique_ptr<std::shared_ptr<Gate>> gate_reference(
        static_cast<std::shared_ptr<Gate>*>(owner));
    Gate& gate = **gate_reference;
    std::unique_lock lock(gate.mutex);
    gate.timed_out = !gate.opened.wait_until(lock, gate.deadline, [&] { return gate.is_open; });
  }

  /// Returns false if the wait had already timed out.
  bool open() {
    const std::lock_guard lock(mutex);
    is_open = true;
    opened.notify_all();
    return !timed_out;
  }
};

class CudaTimer final : public DeviceTimer {
 public:
  CudaTimer(std::shared_ptr<const CudaApi> api, void* stream)
      : api_(std::move(api)), stream_(stream) {
    // The runtime creates its context lazily, so there may be none until the body is first called.
    if (api_->current_device.unchecked(&device_) != 0) api_->make_current(device_ = 0);
    api_->create_event(&start_, 0);
    api_->create_event(&end_, 0);
  }
  CudaTimer(const CudaTimer&) = delete;
  CudaTimer& operator=(const CudaTimer&) = delete;
  ~CudaTimer() override {
    if (gate_) gate_->open();
    api_->destroy_event.call_unchecked(start_);
    api_->destroy_event.call_unchecked(end_);
    if (flush_buffer_) api_->free.call_unchecked(flush_buffer_);
  }

  void block_stream(double timeout_seconds) override {
    gate_ = std::make_shared<Gate>();
    gate_->deadline = std::chrono::steady_clock::now() +
                      std::chrono::microseconds(std::int64_t(timeout_seconds * 1e6));
    auto gate_reference = std::make_unique<std::shared_ptr<Gate>>(gate_);
    api_->add_callback(stream_, Gate::wait, gate_reference.get(), 0);
    static_cast<void>(gate_reference.release());
  }

  void mark_start() override { api_->record_event(start_, stream_); }
  void mark_end() override { api_->record_event(end_, stream_); }

  bool finish() override {
    const bool no_timeout = !gate_ || std::exchange(gate_, nullptr)->open();
    api_->synchronize_stream(stream_);
    return no_timeout;
  }

  Reading<double> elapsed_seconds() override {
    float milliseconds = 0;
    api_->elapsed_milliseconds(&milliseconds, start_, end_);
    return milliseconds / 1e3;
  }

  void flush_cache() override {
    if (!flush_buffer_) {
      int cache_bytes = 0;
      api_->device_attribute(&cache_bytes, api_->l2_size_attribute(), device_);
      // AMD's last-level cache, of up to 256 MiB, lies behind the L2 and is not reported.
      flush_bytes_ = std::max<Bytes>(Bytes{2} * cache_bytes, api_->is_hip() ? 256 * mib : mib);
      api_->allocate(&flush_buffer_, flush_bytes_);
    }
    api_->enqueue_fill(flush_buffer_, 0, flush_bytes_, stream_);
  }

  std::string pci_address() override {
    std::array<char, 64> address{};
    api_->pci_address.call_unchecked(address.data(), 63, device_);
    return lower_case(address.data());
  }

 private:
  std::shared_ptr<const CudaApi> api_;
  void* stream_;
  int device_ = 0;
  void* start_ = nullptr;
  void* end_ = nullptr;
  std::shared_ptr<Gate> gate_;
  void* flush_buffer_ = nullptr;
  Bytes flush_bytes_ = 0;
};

}  // namespace

std::unique_ptr<DeviceTimer> make_cuda_timer(Stream stream) {
  const auto dialect =
      stream.api == Stream::Api::hip ? CudaApi::Dialect::hip : CudaApi::Dialect::cuda;
  return std::make_unique<CudaTimer>(CudaApi::open(dialect).value(), stream.handle);
}

void select_device(int ordinal) {
  for (const auto dialect : {CudaApi::Dialect::cuda, CudaApi::Dialect::hip}) {
    const auto api = CudaApi::open(dialect);
    int count = 0;
    if (!api || api.value()->device_count.unchecked(&count) != 0 || count == 0) continue;
    if (ordinal >= count) {
      throw Error(fmt::format("{}: there is no device {}", vocabulary().device, ordinal),
                  fmt::format("choose from 0 to {}", count - 1));
    }
    int device = 0;
    api.value()->device_at(&device, ordinal);
    api.value()->make_current(device);
  }
}

}  // namespace hiwater
