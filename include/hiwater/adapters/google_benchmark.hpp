#pragma once

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <optional>

#include "hiwater/measure.hpp"

namespace hiwater {

/// Adds `max_bytes_used` to an existing Google Benchmark suite, measured in a separate run. Pass an
/// instance to `benchmark::RegisterMemoryManager`. An unknown growth is reported as -1.
class BenchmarkMemoryManager : public benchmark::MemoryManager {
 public:
  enum class Memory { host, gpu };

  explicit BenchmarkMemoryManager(Memory memory = Memory::host) : memory_(memory) {}

  void Start() override {
    release_free_heap();
    scope_.emplace(ScopeOptions{0.001});
  }

  // Google Benchmark declares `Stop(Result&)` from 1.7 on, and `Stop(Result*)` until 1.8.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winconsistent-missing-override"
#endif
  // NOLINTBEGIN(modernize-use-override)
  void Stop(Result& result) {
    const Measurement& figures = scope_->stop();
    const auto& growth = memory_ == Memory::host ? figures.host_growth : figures.gpu_growth;
    result.max_bytes_used = growth ? growth.value() : -1;
  }
  void Stop(Result* result) { Stop(*result); }
  // NOLINTEND(modernize-use-override)
#ifdef __clang__
#pragma clang diagnostic pop
#endif

 private:
  /// Free memory that malloc kept from the timed runs would be reused, and hide the growth.
  static void release_free_heap() {
#ifdef __GLIBC__
    ::malloc_trim(0);
#endif
  }

  Memory memory_;
  std::optional<Scope> scope_;
};

}  // namespace hiwater
