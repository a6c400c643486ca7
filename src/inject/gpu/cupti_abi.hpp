#pragma once

// Our own declarations of CUPTI's callback API, whose numbers and layouts never change.
// tests/trace/cupti_abi_test.cpp checks them against NVIDIA's headers.

#include <array>
#include <cstddef>
#include <cstdint>

namespace hiwater::cupti {

enum class Domain : std::uint32_t { driver = 1, resource = 3 };

constexpr int driver_out_of_memory = 2;
constexpr int not_initialized = 15;
constexpr int multiple_subscribers = 39;
constexpr std::uint32_t context_destroy_starting = 2;

enum class Call : std::uint32_t {
  allocate = 243,
  allocate_pitched = 244,
  allocate_managed = 371,
  allocate_async = 598,
  allocate_async_per_thread = 599,
  allocate_from_pool = 611,
  allocate_from_pool_per_thread = 612,
  free = 245,
  free_async = 600,
  free_async_per_thread = 601,
  create_physical = 549,
  retain_physical = 565,
  release_physical = 550,
  map = 551,
  unmap = 552,
  create_array = 272,
  create_3d_array = 274,
  create_mipmapped_array = 347,
  destroy_array = 89,
  destroy_mipmapped_array = 349,
  begin_capture = 539,
  begin_capture_per_thread = 540,
  begin_capture_to_graph = 720,
  begin_capture_to_graph_per_thread = 721,
  end_capture = 497,
  end_capture_per_thread = 498,
  record_event = 119,
  record_event_per_thread = 441,
  record_event_with_flags = 587,
  record_event_with_flags_per_thread = 588,
  wait_for_event = 295,
  wait_for_event_per_thread = 436,
  add_allocation_node = 638,
  add_free_node = 639,
  add_node = 712,
  add_node_with_edges = 723,
  create_pool = 607,
  get_default_pool = 801,
  get_pool = 802,
  // From CUDA 13.5.
  begin_recapture = 846,
  begin_recapture_per_thread = 847,
  add_node_v3 = 863,
};

/// Calls are numbered in the order in which CUDA gained them.
constexpr Call last_call_of_cuda_11 = Call::add_free_node;

/// Only the leading fields of each struct are declared.
struct CallData {
  enum class Site : std::uint32_t { enter, exit } site;
  const char* function_name;
  const void* parameters;
  const int* result;
  const char* symbol_name;
  void* context;

  template <class Parameters>
  const Parameters& as() const {
    return *static_cast<const Parameters*>(parameters);
  }
};

struct ResourceData {
  void* context;
};

/// The leading parameters of every allocating call except the pitched one.
struct Allocate {
  const std::uint64_t* address;
  std::size_t bytes;
};

/// CU_STREAM_PER_THREAD, which is what 0 means to a per-thread call.
constexpr std::uint64_t per_thread_stream = 2;

struct AllocateAsync {
  Allocate block;
  std::uint64_t stream;
};

struct AllocateFromPool {
  Allocate block;
  void* pool;
  std::uint64_t stream;
};

/// Only the `with_flags` calls have `flags`. Any flag takes the event out of a capture.
struct RecordEvent {
  std::uint64_t event;
  std::uint64_t stream;
  unsigned flags;
};

struct WaitForEvent {
  std::uint64_t stream;
  std::uint64_t event;
};

struct AllocationNode {
  std::array<std::uint64_t, 14> pool_access_and_size;
  std::uint64_t address;
};

struct AnyNode {
  enum class Type : std::uint32_t { allocation = 10, free = 11 } type;
  std::array<int, 3> reserved;
  union {
    AllocationNode allocation;
    std::uint64_t freed_address;
  };
};

/// The parameters of a call that adds a graph node. The first `words` words give its position.
template <class Node, std::size_t words = 4>
struct AddNode {
  std::array<std::uint64_t, words> place;
  Node node;
};

struct Location {
  enum class Type : std::uint32_t { none, device } type;  ///< Any higher value is on the host.
  int id;
};

/// Also the leading fields of a pool's properties.
struct MemoryProperties {
  std::uint32_t type;
  std::uint32_t handle_types;
  Location location;
};

struct CreatePool {
  void* const* pool;
  const MemoryProperties* properties;
};

struct GetPool {
  void* const* pool;
  const Location* location;
};

struct CreatePhysical {
  Allocate block;
  const MemoryProperties* properties;
};

struct AllocatePitched {
  const std::uint64_t* address;
  const std::size_t* pitch;
  std::size_t width;
  std::size_t height;
};

/// For frees and releases, only `address` is valid.
struct Range {
  std::uint64_t address;
  std::size_t bytes;
};

struct Map {
  Range range;
  std::size_t offset;
  std::uint64_t handle;
};

constexpr std::uint32_t version_with_multiple_subscribers = 130200;

struct SubscriberParameters {
  std::size_t size = sizeof(SubscriberParameters);
  const char* name = nullptr;
  char* others_name = nullptr;
  std::size_t others_name_size = 0;
  std::uint8_t allows_multiple_subscribers = 0;
  std::array<std::uint8_t, 7> padding{};
};

using Callback = void(void* data, Domain domain, std::uint32_t id, const void* details);
using Subscribe = int(void** subscriber, Callback* callback, void* data);
using SubscribeV2 = int(void** subscriber, Callback* callback, void* data,
                        SubscriberParameters* parameters);
using Unsubscribe = int(void* subscriber);
using GetVersion = int(std::uint32_t* version);
using GetDeviceId = int(void* context, std::uint32_t* device);
using EnableCallback = int(std::uint32_t enable, void* subscriber, Domain domain, std::uint32_t id);

}  // namespace hiwater::cupti
