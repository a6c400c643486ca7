#pragma once

// Our own declarations of the little of NVML that we call, so that building needs no SDK.
// tests/probe/nvml_abi_test.cpp checks them against NVIDIA's header.

#include <cstdint>

namespace hiwater::nvml {

using Handle = struct OpaqueDevice*;

enum class Code : int {
  success = 0,
  not_supported = 3,
  no_permission = 4,
  not_found = 6,
  insufficient_size = 7,
  driver_not_loaded = 9,
  function_not_found = 13,
  gpu_is_lost = 15,
  reset_required = 16,
  blocked_by_system = 17,
  version_mismatch = 18,
  gpu_not_found = 28,
};

template <class Struct>
constexpr unsigned struct_version(unsigned number) {
  return static_cast<unsigned>(sizeof(Struct)) | number << 24U;
}

struct MemoryV1 {
  std::uint64_t total;
  std::uint64_t free;
  std::uint64_t used;  ///< With the driver's reservation.
};

struct MemoryV2 {
  unsigned version;
  std::uint64_t total;
  std::uint64_t reserved;
  std::uint64_t free;
  std::uint64_t used;  ///< Without the reservation.
};

struct ProcessV1 {
  unsigned pid;
  std::uint64_t used_memory;
};

struct ProcessV2 {
  unsigned pid;
  std::uint64_t used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct PciInfo {
  char legacy_bus_id[16];
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned device_id;
  unsigned subsystem_id;
  char bus_id[32];
};

struct Temperature {
  unsigned version;
  int sensor;  ///< 0 is the GPU's die.
  int celsius;
};

struct ThrottleReason {
  std::uint64_t bit;
  const char* name;
};

constexpr std::uint64_t power_cap = 0x4;

/// The bits for an idle GPU and for user-set clocks are left out, as they are not throttling.
constexpr ThrottleReason throttle_reasons[] = {
    {power_cap, "power cap"},   {0x8, "hardware slowdown"}, {0x10, "sync boost"},
    {0x20, "software thermal"}, {0x40, "hardware thermal"}, {0x80, "power brake"}};

constexpr int core_clock = 0;
constexpr int memory_clock = 2;
constexpr std::uint64_t value_not_available = ~std::uint64_t{0};
constexpr unsigned text_buffer_size = 96;
constexpr unsigned mig_enabled = 1;

}  // namespace hiwater::nvml
