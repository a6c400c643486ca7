#include "probe/runtime/cuda_api.hpp"

#include "base/system/loaded_library.hpp"

namespace hiwater {
namespace {

Reading<SharedLibrary> load_hip() {
  // Prefer the copy that is already loaded: a second copy would not know the program's streams. The
  // unversioned name comes only with the development package.
  for (const char* name : {loaded_library("libamdhip64"), "libamdhip64.so.7", "libamdhip64.so.6",
                           "libamdhip64.so.5", "libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"}) {
    if (!name) continue;
    // Calls go through LD_PRELOAD, so that `devices --verify` exercises our preloaded tracer.
    if (auto library = SharedLibrary::open(name)) return library->preferring_preloads();
  }
  return Unavailable{Unavailable::Cause::no_driver,
                     "libamdhip64.so was not found; it comes with ROCm"};
}

Reading<SharedLibrary> load_cuda() {
  if (auto library = SharedLibrary::open("libcuda.so.1")) return library;
  return Unavailable{Unavailable::Cause::no_driver,
                     "libcuda.so.1 was not found; it comes with NVIDIA's driver"};
}

}  // namespace

Reading<std::shared_ptr<const CudaApi>> CudaApi::open(Dialect dialect) {
  const auto library = dialect == Dialect::hip ? load_hip() : load_cuda();
  if (!library) return library.why();
  auto api = std::make_shared<const CudaApi>(library.value(), dialect);
  try {
    api->init(0);
  } catch (const Error& error) {
    return Unavailable{Unavailable::Cause::no_driver,
                       fmt::format("no usable device: {}", error.what())};
  }
  return api;
}

void CudaApi::make_current(int device) const {
  if (is_hip_) return set_device(device);
  void* context = nullptr;
  retain_context(&context, device);
  set_context(context);
}

}  // namespace hiwater
