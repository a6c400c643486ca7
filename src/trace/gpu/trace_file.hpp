#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/gpu_layout.hpp"
#include "record/profiles/allocations.hpp"

namespace hiwater {

struct TracedStack {
  trace::StackKey key;
  trace::Amount owned{};
  trace::Amount unfreed{};  ///< Let go of by the program, and still held by the runtime.
  std::array<trace::Amount, trace::moment_count> at{};
  std::int64_t repeats = 0;   ///< The most of `owned` that one thread made in one context.
  trace::StackEntry history;  ///< With its floors up to the last allocation of its process.
};

struct TracedFailure {
  trace::FailedAllocation request;
  trace::Moment moment;
  int pid = 0;
  bool went_on = false;  ///< Its process allocated more afterwards.
};

struct Trace {
  std::vector<std::string> attached;
  std::string trouble;
  std::vector<std::string> caveats;
  std::optional<std::string> dropped;  ///< Why records were.
  bool still_running = false;          ///< Such a process's memory is left out of `owned`.
  bool has_missed_releases = false;    ///< Tracing ended early, and `trouble` says why.
  bool has_unsized = false;            ///< There are arrays, or graphs that allocate.
  bool keeps_unsized = false;          ///< One of those is never freed.
  std::array<Bytes, trace::tier_count> peaks{};
  std::vector<TracedFailure> failures;
  std::vector<TracedStack> stacks;

  /// Why the figures may be too low, or nothing.
  std::string gap() const {
    return still_running ? "a process that holds device memory was still running" : trouble;
  }
};

void create_trace(const std::string& folder, const std::string& cupti_paths,
                  const std::string& users_injection);

/// A damaged file counts as dropped records: a program with a stray pointer can write to it.
Trace read_trace(const std::string& folder);

}  // namespace hiwater
