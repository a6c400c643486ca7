// Implements runtime_device.hpp for OpenCL.

#include <array>

#include "probe/runtime/opencl_api.hpp"
#include "probe/runtime/runtime_device.hpp"

namespace hiwater {
namespace {

using OpenCl = std::shared_ptr<const OpenClApi>;

class OpenClSession final : public RuntimeSession {
 public:
  OpenClSession(OpenCl api, cl_device_id device)
      : api_(std::move(api)),
        context_(api_->context.create(nullptr, 1U, &device, nullptr, nullptr)),
        queue_(api_->queue.create(context_, device,
                                  cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE})) {}
  OpenClSession(const OpenClSession&) = delete;
  OpenClSession& operator=(const OpenClSession&) = delete;
  ~OpenClSession() override {
    if (block_) api_->release_buffer.call_unchecked(block_);
    api_->release_queue.call_unchecked(queue_);
    api_->release_context.call_unchecked(context_);
  }

  void allocate(Bytes bytes) override {
    block_ =
        api_->buffer.create(context_, cl_mem_flags{CL_MEM_READ_WRITE}, std::size_t(bytes), nullptr);
    bytes_ = bytes;
    enqueue_fill();
    api_->finish(queue_);
  }

  void enqueue_fill() override {
    const cl_ulong pattern = 1;
    api_->fill(queue_, block_, &pattern, sizeof pattern, 0, bytes_, 0, nullptr, nullptr);
  }

  Stream stream() override { return opencl_queue(queue_); }

  void release() override { api_->release_buffer(std::exchange(block_, nullptr)); }

  Reading<Bytes> memory_free() override {
    return Unavailable{Unavailable::Cause::not_supported, "OpenCL has no such query"};
  }

 private:
  OpenCl api_;
  cl_context context_;
  cl_command_queue queue_;
  cl_mem block_ = nullptr;
  Bytes bytes_ = 0;
};

RuntimeDevice describe(const OpenCl& api, cl_device_id id) {
  const auto query = [&](cl_device_info what, auto& value) {
    return api->device_info.unchecked(id, what, sizeof value, &value, nullptr) == CL_SUCCESS;
  };
  std::array<char, 512> name{};
  cl_device_type type = 0;
  cl_uint vendor = 0;
  query(CL_DEVICE_NAME, name);
  query(CL_DEVICE_TYPE, type);
  query(CL_DEVICE_VENDOR_ID, vendor);
  RuntimeDevice device{.runtime = "OpenCL",
                       .identity = {.name = name.data()},
                       .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
                       .open = [api, id] { return std::make_unique<OpenClSession>(api, id); }};
  if (device.is_cpu) return device;
  device.identity.vendor = vendor == 0x10de   ? "nvidia"
                           : vendor == 0x1002 ? "amd"
                           : vendor == 0x8086 ? "intel"
                                              : "";
  device.identity.pci_address = pci_address_of(*api, id);
  return device;
}

}  // namespace

RuntimeDevices find_opencl_devices() {
  const auto opened = OpenClApi::open();
  if (!opened) return opened.why();
  const OpenCl& api = opened.value();
  constexpr cl_uint max_entries = 64;
  std::array<cl_platform_id, max_entries> platforms{};
  api->platforms.call_unchecked(max_entries, platforms.data(), nullptr);
  std::vector<RuntimeDevice> found;
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, max_entries> ids{};
    if (platform)
      api->devices.call_unchecked(platform, CL_DEVICE_TYPE_ALL, max_entries, ids.data(), nullptr);
    for (cl_device_id id : ids) {
      if (id) found.push_back(describe(api, id));
    }
  }
  if (!found.empty()) return found;
  return Unavailable{Unavailable::Cause::no_driver, "no OpenCL driver has a device"};
}

}  // namespace hiwater
