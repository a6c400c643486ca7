#pragma once

// Our own declarations of CUPTI's callback API, whose numbers and layouts never change.
// tests/trace/cupti_abi_test.cpp checks them against NVIDIA's headers.

#include <cstddef>
#include <cstdint>

namespace hiwater::cupti {

enum class Domain : std::uint32_t { driver = 1, resource = 3 };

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
  begin_capture = 539,
  begin_capture_per_thread = 540,
  begin_capture_to_graph = 720,
  begin_capture_to_graph_per_thread = 721,
  end_capture = 497,
  end_capture_per_thread = 498,
};

/// Only the leading fields of each struct are declared.
struct CallData {
  enum class Site : std::uint32_t { enter, exit } site;
  const char* function_name;
  const void* parameters;
  const int* result;
  const char* symbol_name;
  void* context;
};

struct ResourceData {
  void* context;
};

/// Every call that allocates, but for the pitched one, starts so.
struct Allocate {
  const std::uint64_t* address;
  std::size_t bytes;
};

struct MemoryProperties {
  std::uint32_t type;
  std::uint32_t handle_types;
  enum class Location : std::uint32_t { device = 1 } location;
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

/// Frees and releases have the address alone.
struct Range {
  std::uint64_t address;
  std::size_t bytes;
};

struct Map {
  Range range;
  std::size_t offset;
  std::uint64_t handle;
};

using Callback = void(void* data, Domain domain, std::uint32_t id, const void* details);
using Subscribe = int(void** subscriber, Callback* callback, void* data);
using EnableCallback = int(std::uint32_t enable, void* subscriber, Domain domain, std::uint32_t id);

}  // namespace hiwater::cupti
