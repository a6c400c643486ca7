#pragma once

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <optional>

#include "hiwater/measure.hpp"

namespace hiwater {

/// Gives an existing Google Benchmark suite `max_bytes_used`, from a run of its own. Pass one to
/// `benchmark::RegisterMemoryManager`. A growth that is unknown is reported as -1.
class BenchmarkMemoryManager : public benchmark::MemoryManager {
 public:
  enum class Memory { host, gpu };

  explicit BenchmarkMemoryManager(Memory memory = Memory::host) : memory_(memory) {}

  void Start() override {
    release_free_heap();
    scope_.emplace(ScopeOptions{0.001});
  }

  // Google Benchmark has the first of these from 1.7, and the second until 1.8.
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
  /// What malloc kept from the timed runs would be reused, and show as no growth.
  static void release_free_heap() {
#ifdef __GLIBC__
    ::malloc_trim(0);
#endif
  }

  Memory memory_;
  std::optional<Scope> scope_;
};

}  // namespace hiwater
