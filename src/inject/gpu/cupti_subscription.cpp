#include "inject/gpu/cupti_subscription.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>

#include "inject/core/code_patchers.hpp"
#include "inject/core/modules.hpp"
#include "inject/gpu/real_function.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

std::atomic<const link_map*> cupti_module;
std::atomic<void*> own_subscriber;

/// Avoids `dlsym`, for which another copy of this library would return its wrapper.
template <class Function>
Function* cupti_function(const char* name) {
  return cupti_module ? reinterpret_cast<Function*>(find_symbol(*cupti_module, name)) : nullptr;
}

int subscribe_as_one_of_many(void** subscriber, cupti::Callback* callback) {
  auto* get_version = cupti_function<cupti::GetVersion>("cuptiGetVersion");
  auto* subscribe = cupti_function<cupti::SubscribeV2>("cuptiSubscribe_v2");
  std::uint32_t version = 0;
  if (!get_version || !subscribe || get_version(&version) != 0 ||
      version < cupti::version_with_multiple_subscribers)
    return no_cupti;
  cupti::SubscriberParameters parameters{.name = "hiwater", .allows_multiple_subscribers = 1};
  return subscribe(subscriber, callback, nullptr, &parameters);
}

/// Frees CUPTI for the program's profiler. False if we were not subscribed.
bool yield_to_profiler() {
  auto* unsubscribe = cupti_function<cupti::Unsubscribe>("cuptiUnsubscribe");
  void* subscriber = unsubscribe ? own_subscriber.exchange(nullptr) : nullptr;
  if (!subscriber) return false;
  report_caveat(trace::Caveat::yielded_to_profiler);
  return unsubscribe(subscriber) == 0;
}

/// A CUPTI call that a profiler makes at its start. Each takes at most four integers or pointers.
struct ProfilerCall {
  using Function = int(void*, void*, void*, void*);

  const char* name;
  Function* wrapper;
  std::atomic<void*> real = nullptr;
};

template <std::size_t index>
int wrapped_call(void* a, void* b, void* c, void* d);

constinit std::array<ProfilerCall, 5> profiler_calls{{
    {"cuptiSubscribe", wrapped_call<0>},
    {"cuptiSubscribe_v2", wrapped_call<1>},
    {"cuptiActivityRegisterCallbacks", wrapped_call<2>},
    {"cuptiActivitySetAttribute", wrapped_call<3>},
    {"cuptiActivityEnable", wrapped_call<4>},
}};

template <std::size_t index>
int wrapped_call(void* a, void* b, void* c, void* d) {
  ProfilerCall& call = profiler_calls[index];
  if (!call.real) call.real = real_function(call.name, "libcupti");
  auto* real = reinterpret_cast<ProfilerCall::Function*>(call.real.load());
  if (!real) return cupti::not_initialized;
  const int status = real(a, b, c, d);
  return status == cupti::multiple_subscribers && yield_to_profiler() ? real(a, b, c, d) : status;
}

constinit Next<void*(void*, const char*)> next_dlsym("dlsym");

/// Our wrapper, if `name` is one of `profiler_calls` and the library defines it. Otherwise null.
[[gnu::noinline]] void* wrapper_for(void* library, const char* name) {
  for (ProfilerCall& call : profiler_calls) {
    if (std::strcmp(name, call.name) != 0) continue;
    void* real = next_dlsym(library, name);
    // The main program's handle resolves to our own export.
    if (!real || module_at(real).map == &own_module()) return nullptr;
    call.real = real;
    return reinterpret_cast<void*>(call.wrapper);
  }
  return nullptr;
}

}  // namespace

int subscribe_to_cupti(const link_map* library, cupti::Callback* callback,
                       std::initializer_list<std::span<const cupti::Call>> calls) {
  if (!library) return no_cupti;
  cupti_module = library;
  void* subscriber = nullptr;
  int status = subscribe_as_one_of_many(&subscriber, callback);
  // An older driver does not support multiple subscribers.
  if (status != 0)
    status = cupti_function<cupti::Subscribe>("cuptiSubscribe")(&subscriber, callback, nullptr);
  if (status != 0) return status;
  own_subscriber = subscriber;

  auto* enable = cupti_function<cupti::EnableCallback>("cuptiEnableCallback");
  for (const std::span<const cupti::Call> group : calls) {
    for (const cupti::Call call : group) {
      status = enable(1, subscriber, cupti::Domain::driver, static_cast<std::uint32_t>(call));
      // CUPTI refuses the calls that are newer than it is, and the program then cannot make them.
      if (status != 0 && call <= cupti::last_call_of_cuda_11) return status;
    }
  }
  return enable(1, subscriber, cupti::Domain::resource, cupti::context_destroy_starting);
}

std::uint32_t device_of_context(void* context) {
  static std::atomic<cupti::GetDeviceId*> get_device_id;
  if (!get_device_id) get_device_id = cupti_function<cupti::GetDeviceId>("cuptiGetDeviceId");
  std::uint32_t index = 0;
  if (cupti::GetDeviceId* get_id = get_device_id; get_id && context) get_id(context, &index);
  return index;
}

// For profilers that are linked to CUPTI, as PyTorch's is.
#define HIWATER_PROFILER_CALL(name, index)                      \
  HIWATER_EXPORT int name(void* a, void* b, void* c, void* d) { \
    return wrapped_call<index>(a, b, c, d);                     \
  }
HIWATER_PROFILER_CALL(cuptiSubscribe, 0)
HIWATER_PROFILER_CALL(cuptiSubscribe_v2, 1)
HIWATER_PROFILER_CALL(cuptiActivityRegisterCallbacks, 2)
HIWATER_PROFILER_CALL(cuptiActivitySetAttribute, 3)
HIWATER_PROFILER_CALL(cuptiActivityEnable, 4)
#undef HIWATER_PROFILER_CALL

/// For profilers that load CUPTI themselves, such as Triton's or any that uses ctypes. This must
/// end in a tail call, since the loader's search depends on the caller's address. The prefix is
/// compared by hand, because a sanitizer calls `dlsym` before its `strcmp` works.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
HIWATER_EXPORT void* dlsym(void* library, const char* name) noexcept {
  const bool has_cupti_prefix = name[0] == 'c' && name[1] == 'u' && name[2] == 'p';
  if (has_cupti_prefix && library != RTLD_NEXT && library != RTLD_DEFAULT) {
    if (void* wrapper = wrapper_for(library, name)) return wrapper;
  }
  if (name[0] == 'm' || name[0] == 's') {
    if (void* real = symbol_for_code_patcher(name, __builtin_return_address(0))) return real;
  }
  return next_dlsym(library, name);
}

}  // namespace hiwater::inject
