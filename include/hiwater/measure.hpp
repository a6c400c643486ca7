#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "hiwater/api.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// What the whole process and its descendants did during a scope. Memory is in bytes, and a growth
/// is the peak above the level at the start.
struct Measurement {
  double time = 0;  ///< Seconds.
  Reading<double> cpu_time = Unavailable{};
  Reading<std::int64_t> host_peak = Unavailable{};
  Reading<std::int64_t> host_growth = Unavailable{};
  Reading<std::int64_t> gpu_peak = Unavailable{};
  Reading<std::int64_t> gpu_growth = Unavailable{};
  Reading<double> gpu_util = Unavailable{};  ///< Percent.
  Reading<double> gpu_util_peak = Unavailable{};
  Reading<double> gpu_energy = Unavailable{};  ///< Joules.
};

struct ScopeOptions {
  double gpu_interval_seconds = 0.05;
};

/// Measures from its construction to `stop` or its destruction. Scopes may nest, and overlap across
/// threads. Queued GPU work is not waited for: synchronise before the end.
class HIWATER_API Scope {
 public:
  explicit Scope(ScopeOptions options = {});
  /// Fills in `result` when the scope ends, even if an exception ends it.
  explicit Scope(Measurement& result, ScopeOptions options = {});
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  /// Ends the measurement. Later calls return the same result.
  const Measurement& stop();

  /// Any metric of a stopped scope, by its name in records, such as "host_peak". The value is in
  /// base units, such as bytes or seconds.
  Reading<double> figure(std::string_view metric) const;

 private:
  struct Open;
  std::unique_ptr<Open> open_;
  Measurement figures_;
  Measurement* result_ = nullptr;
};

template <class Value>
struct Measured : Measurement {
  Value value;
};

/// Measures one call of `function`. Its return value is in `.value`, and exceptions propagate.
template <class Function, class... Arguments>
auto measure(Function&& function, Arguments&&... arguments) {
  using Value = std::invoke_result_t<Function, Arguments...>;
  const auto call = [&]() -> Value {
    return std::invoke(std::forward<Function>(function), std::forward<Arguments>(arguments)...);
  };
  Scope scope;
  if constexpr (std::is_void_v<Value>) {
    call();
    return Measurement(scope.stop());
  } else {
    Value value = call();
    return Measured<Value>{scope.stop(), std::forward<Value>(value)};
  }
}

}  // namespace hiwater
