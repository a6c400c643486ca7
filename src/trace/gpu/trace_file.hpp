#pragma once

// Creates the file that the injected GPU tracers write (protocol/gpu_layout.hpp), and reads it
// back.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/gpu_layout.hpp"
#include "record/result.hpp"

namespace hiwater {

/// The totals of one allocating stack, in one process and on one device.
struct TracedStack {
  trace::StackKey key;
  trace::Amount owned{};    ///< Never released by the program.
  trace::Amount unfreed{};  ///< Released by the program, but still held by the runtime.
  std::array<trace::Amount, trace::snapshot_kind_count> at{};  ///< Live at each peak and failure.
  std::int64_t repeats = 0;   ///< The most `owned` allocations from one thread in one context.
  trace::StackEntry history;  ///< Its floors are extended to the process's last allocation.
  trace::PoolSettings pool_settings{};       ///< Of its process.
  std::int64_t process_cpu_nanoseconds = 0;  ///< At the process's last allocation.
  std::int64_t final_cpu_nanoseconds = 0;    ///< At its exit, or 0 if that is not known.
};

struct TracedFailure {
  trace::FailedAllocation request;
  trace::SnapshotKind moment;
  int pid = 0;
  bool allocated_afterwards = false;
};

struct Trace {
  std::vector<std::string> attached;  ///< The APIs whose tracer attached, such as "CUDA".
  std::string tracer_error;  ///< Why a tracer did not attach, or stopped. Empty if all went well.
  std::vector<std::string> caveats;
  std::optional<std::string> dropped;  ///< The reason, if records were dropped.
  bool still_running = false;          ///< A live process has memory, which `owned` leaves out.
  bool has_missed_releases = false;    ///< Tracing ended early; `tracer_error` says why.
  bool has_unsized = false;            ///< Arrays or graphs allocated memory of unknown size.
  bool has_unseen_cupy_thread = false;
  bool keeps_unsized = false;  ///< Some of that memory was never freed.
  std::array<Bytes, trace::tier_count> peaks{};
  std::vector<TracedFailure> failures;
  std::vector<TracedStack> stacks;

  /// Why the figures may be too low, or an empty string.
  std::string incomplete_reason() const {
    return still_running ? "a process that holds device memory was still running" : tracer_error;
  }
};

void create_trace(const std::string& folder, const std::string& cupti_paths,
                  const std::string& user_injection_path);

/// A damaged file counts as dropped records: a program with a stray pointer can write to it.
Trace read_trace(const std::string& folder, const std::vector<DeviceResult>& watched_devices);

}  // namespace hiwater
