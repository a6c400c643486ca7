// Lists CUDA and HIP devices, and allocates a block of known size on one, so that hiwater can
// verify its own readings.

#include "base/text/text.hpp"
#include "probe/runtime/cuda_api.hpp"
#include "probe/runtime/runtime_device.hpp"

namespace hiwater {
namespace {

class CudaSession final : public RuntimeSession {
 public:
  CudaSession(std::shared_ptr<const CudaApi> api, int device)
      : api_(std::move(api)), device_(device) {
    api_->make_current(device);
  }
  CudaSession(const CudaSession&) = delete;
  CudaSession& operator=(const CudaSession&) = delete;
  ~CudaSession() override {
    if (block_) api_->free.call_unchecked(block_);
    if (!api_->is_hip()) api_->release_context.call_unchecked(device_);
  }

  void allocate(Bytes bytes) override {
    api_->allocate(&block_, bytes);
    bytes_ = bytes;
    enqueue_fill();
    api_->synchronize_stream(nullptr);
  }

  void enqueue_fill() override { api_->enqueue_fill(block_, 1, bytes_, nullptr); }
  Stream stream() override { return api_->is_hip() ? hip_stream() : cuda_stream(); }

  void release() override { api_->free(std::exchange(block_, nullptr)); }

  Reading<Bytes> memory_free() override {
    std::size_t free = 0;
    std::size_t total = 0;
    api_->memory_info(&free, &total);
    return static_cast<Bytes>(free);
  }

 private:
  std::shared_ptr<const CudaApi> api_;
  int device_;
  void* block_ = nullptr;
  Bytes bytes_ = 0;
};

/// The UUID in NVML's format, without the "GPU-" or "MIG-" prefix. Empty for HIP.
std::string uuid_of(const CudaApi& api, int device) {
  CudaApi::Uuid bytes{};
  if (api.is_hip() || !api.uuid || api.uuid.unchecked(&bytes, device) != 0) return {};
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  }
  return text;
}

RuntimeDevices find_devices(CudaApi::Dialect dialect) try {
  const auto opened = CudaApi::open(dialect);
  if (!opened) return opened.why();
  const std::shared_ptr<const CudaApi>& api = opened.value();
  int count = 0;
  api->device_count(&count);
  std::vector<RuntimeDevice> found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    std::array<char, 256> name{};
    std::array<char, 256> address{};
    api->device_at(&device, ordinal);
    api->device_name(name.data(), 255, device);
    api->pci_address(address.data(), 255, device);
    found.push_back({.runtime = api->is_hip() ? "HIP" : "CUDA",
                     .identity = {.vendor = api->is_hip() ? "amd" : "nvidia",
                                  .uuid = uuid_of(*api, device),
                                  .name = name.data(),
                                  .pci_address = lower_case(address.data())},
                     .open = [api, device] { return std::make_unique<CudaSession>(api, device); }});
  }
  return found;
} catch (const Error& error) {
  return Unavailable{Unavailable::Cause::no_driver, error.what()};
}

}  // namespace

RuntimeDevices find_cuda_devices() { return find_devices(CudaApi::Dialect::cuda); }
RuntimeDevices find_hip_devices() { return find_devices(CudaApi::Dialect::hip); }

}  // namespace hiwater
