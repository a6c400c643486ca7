// The CUDA driver loads this through CUDA_INJECTION64_PATH. A preload would see nothing, since the
// runtime is linked statically and fetches the driver's functions by address. Whatever a program
// calls ends in the driver API, so that alone is followed.

#include <dlfcn.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "trace/inject/cupti_abi.hpp"
#include "trace/inject/real_function.hpp"
#include "trace/inject/recorder.hpp"

namespace hiwater::inject {
namespace {

using cupti::Call;

constexpr std::array followed_calls{Call::allocate,
                                    Call::allocate_pitched,
                                    Call::allocate_managed,
                                    Call::allocate_async,
                                    Call::allocate_async_per_thread,
                                    Call::allocate_from_pool,
                                    Call::allocate_from_pool_per_thread,
                                    Call::free,
                                    Call::free_async,
                                    Call::free_async_per_thread,
                                    Call::create_physical,
                                    Call::retain_physical,
                                    Call::release_physical,
                                    Call::map,
                                    Call::unmap,
                                    Call::begin_capture,
                                    Call::begin_capture_per_thread,
                                    Call::begin_capture_to_graph,
                                    Call::begin_capture_to_graph_per_thread,
                                    Call::end_capture,
                                    Call::end_capture_per_thread};

template <class Parameters>
const Parameters& parameters_of(const cupti::CallData& data) {
  return *static_cast<const Parameters*>(data.parameters);
}

thread_local Allocation being_freed;

/// Under capture, a stream-ordered allocation only adds a node to a graph. Other streams join a
/// capture through events, and a callback may not ask the driver, so this goes by thread.
class Captures {
 public:
  void begin() {
    if (open_++ == 0) ++spell_;
    spell_of_thread = spell_;
  }

  void end() {
    for (int open = open_; open > 0 && !open_.compare_exchange_weak(open, open - 1);) {
    }
  }

  bool include_this_thread() const { return open_ > 0 && spell_of_thread == spell_; }

 private:
  std::atomic<int> open_;
  std::atomic<int> spell_;  // Numbers the times in which any is open.
  static inline thread_local int spell_of_thread = 0;
};

constinit Captures captures;

bool is_on_device(const cupti::MemoryProperties* properties) {
  return !properties || properties->location == cupti::MemoryProperties::Location::device;
}

void on_entry(Call call, const cupti::CallData& data) {
  const auto address = [&] { return *static_cast<const std::uint64_t*>(data.parameters); };
  being_freed = {};
  if (call == Call::free || call == Call::free_async || call == Call::free_async_per_thread) {
    being_freed = released(key_of(Space::pointer, address()));
  } else if (call == Call::release_physical) {
    released(key_of(Space::physical_handle, address()));
  } else if (call == Call::unmap) {
    unmapped(address(), parameters_of<cupti::Range>(data).bytes);
  } else if (call == Call::end_capture || call == Call::end_capture_per_thread) {
    captures.end();  // One that was invalidated ends with an error.
  }
}

void on_success(Call call, const cupti::CallData& data) {
  const auto context = reinterpret_cast<std::uint64_t>(data.context);
  const auto add = [&](Space space, std::uint64_t owner) {
    const auto& block = parameters_of<cupti::Allocate>(data);
    if (*block.address != 0)
      allocated(trace::Api::cuda, {key_of(space, *block.address), block.bytes, owner});
  };
  switch (call) {
    case Call::allocate:
    case Call::allocate_managed: return add(Space::pointer, context);
    // Pools and physical memory belong to the device, and outlive a context.
    case Call::allocate_async:
    case Call::allocate_async_per_thread:
    case Call::allocate_from_pool:
    case Call::allocate_from_pool_per_thread:
      return captures.include_this_thread() ? report(trace::Caveat::graph_allocates)
                                            : add(Space::pointer, 0);
    case Call::create_physical:  // NCCL takes host memory in this way too.
      if (is_on_device(parameters_of<cupti::CreatePhysical>(data).properties))
        add(Space::physical_handle, 0);
      return;
    case Call::begin_capture:
    case Call::begin_capture_per_thread:
    case Call::begin_capture_to_graph:
    case Call::begin_capture_to_graph_per_thread: return captures.begin();
    case Call::allocate_pitched: {
      const auto& block = parameters_of<cupti::AllocatePitched>(data);
      return allocated(trace::Api::cuda, {key_of(Space::pointer, *block.address),
                                          *block.pitch * block.height, context});
    }
    case Call::retain_physical:
      return retained(
          key_of(Space::physical_handle, *parameters_of<cupti::Allocate>(data).address));
    case Call::map: {
      const auto& map = parameters_of<cupti::Map>(data);
      return viewed(key_of(Space::mapping, map.range.address),
                    key_of(Space::physical_handle, map.handle), map.range.bytes);
    }
    default: return;
  }
}

void on_callback(void*, cupti::Domain domain, std::uint32_t id, const void* details) {
  if (domain == cupti::Domain::resource) {
    return owner_ended(
        reinterpret_cast<std::uint64_t>(static_cast<const cupti::ResourceData*>(details)->context));
  }
  const auto& data = *static_cast<const cupti::CallData*>(details);
  if (data.site == cupti::CallData::Site::enter) return on_entry(Call{id}, data);
  *data.result == 0 ? on_success(Call{id}, data) : unreleased(being_freed);
  being_freed = {};
}

constexpr int no_cupti = -1;
std::atomic<bool> holds_cupti;

/// Returns CUPTI's status.
int subscribe_with(const char* library_name, int flags) {
  void* library = ::dlopen(library_name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE | flags);
  if (!library) return no_cupti;
  auto* subscribe = reinterpret_cast<cupti::Subscribe*>(::dlsym(library, "cuptiSubscribe"));
  auto* enable = reinterpret_cast<cupti::EnableCallback*>(::dlsym(library, "cuptiEnableCallback"));
  if (!subscribe || !enable) return no_cupti;
  void* subscriber = nullptr;
  int status = subscribe(&subscriber, on_callback, nullptr);
  for (const Call call : followed_calls) {
    if (status == 0)
      status = enable(1, subscriber, cupti::Domain::driver, static_cast<std::uint32_t>(call));
  }
  return status != 0
             ? status
             : enable(1, subscriber, cupti::Domain::resource, cupti::context_destroy_starting);
}

/// One process can hold only one CUPTI, so a copy that the program has loaded comes first, and the
/// first that loads is the only one tried.
int subscribe_to_cupti(const char* paths) {
  int status = no_cupti;
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (status == no_cupti) status = subscribe_with(name, RTLD_NOLOAD);
  }
  while (status == no_cupti && *paths != '\0') {
    const std::size_t length = std::strcspn(paths, "\n");
    std::array<char, PATH_MAX> path;
    std::snprintf(path.data(), path.size(), "%.*s", static_cast<int>(length), paths);
    status = subscribe_with(path.data(), 0);
    paths += paths[length] == '\n' ? length + 1 : length;
  }
  return status;
}

}  // namespace

/// CUPTI takes one subscriber, and a profiler that is refused goes on without its CUDA events.
HIWATER_EXPORT int cuptiSubscribe(void** subscriber, cupti::Callback* callback, void* data) {
  auto* real = reinterpret_cast<cupti::Subscribe*>(real_function(__func__, "libcupti"));
  const int status = real ? real(subscriber, callback, data) : cupti::not_initialized;
  if (status == cupti::multiple_subscribers && holds_cupti) report(trace::Caveat::profiler_refused);
  return status;
}

HIWATER_EXPORT int InitializeInjection() {
  const trace::Header* header = settings();
  if (!header) return 1;
  // The driver takes only one library, so the user's own is started from here.
  if (header->users_injection[0] != '\0') {
    void* library = ::dlopen(header->users_injection.data(), RTLD_LAZY);
    void* start = library ? ::dlsym(library, "InitializeInjection") : nullptr;
    if (start) reinterpret_cast<int (*)()>(start)();
  }
  const int status = subscribe_to_cupti(header->cupti_paths.data());
  if (status == 0) {
    holds_cupti = true;
    announce(trace::Api::cuda);
  } else if (status == no_cupti) {
    report_trouble(
        "CUDA was not traced, as libcupti was not found; `pip install nvidia-cuda-cupti`, "
        "or set HIWATER_CUPTI to its path");
  } else if (status == cupti::multiple_subscribers) {
    report_trouble(
        "CUDA was not traced, as a profiler or debugger has CUPTI already; run without it");
  } else {
    report_trouble(
        "CUDA was not traced, as CUPTI gave error %d; set HIWATER_CUPTI to the path of a "
        "libcupti that fits the driver",
        status);
  }
  return 1;
}

}  // namespace hiwater::inject
