#pragma once

// The micro-benchmark harness. docs/harness.md is its manual.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "hiwater/api.hpp"
#include "hiwater/error.hpp"

namespace hiwater {

/// An optimisation barrier: forces the compiler to compute `value`, and to do all earlier stores.
template <class T>
inline void keep(const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    asm volatile("" : : "r,m"(value) : "memory");
  } else {
    asm volatile("" : : "r"(&value) : "memory");
  }
}

/// Where a body queues its work.
struct Stream {
  enum class Api { cuda, hip, opencl } api;
  void* handle;
};

/// A cudaStream_t or CUstream; null is the legacy default stream.
inline Stream cuda_stream(void* stream = nullptr) { return {Stream::Api::cuda, stream}; }
inline Stream hip_stream(void* stream = nullptr) { return {Stream::Api::hip, stream}; }
/// A cl_command_queue that was made with CL_QUEUE_PROFILING_ENABLE.
inline Stream opencl_queue(void* queue) { return {Stream::Api::opencl, queue}; }

/// Which direction of a metric is an improvement. `by_name` infers it from the unit and the name.
/// If that fails, a difference gets the verdict `changed`.
enum class Better { lower, higher, by_name };

namespace detail {

/// A callable with its loop compiled around it, so that an iteration costs no indirect call.
struct Loop {
  void (*repeat)(void* body, std::uint64_t times) = nullptr;
  void* body = nullptr;

  void operator()(std::uint64_t times) const { repeat(body, times); }
};

template <class Body>
Loop loop_of(Body& body) {
  return {[](void* erased, std::uint64_t times) {
            for (Body& typed = *static_cast<Body*>(erased); times > 0; --times) {
              if constexpr (std::is_void_v<decltype(typed())>) {
                typed();
                asm volatile("");
              } else {
                keep(typed());
              }
            }
          },
          &body};
}

struct CaseRun;
struct CaseSpec;

/// Throws if a <<<…>>> launch in `work` failed. Such a launch returns no status, and only the
/// program's copy of the runtime has the error, so this check is compiled into the program.
template <class Work>
void checking_launches(Work work) {
#if defined(__CUDACC__)
  static_cast<void>(cudaGetLastError());
  work();
  if (const auto status = cudaGetLastError(); status != cudaSuccess)
    throw Error(std::string("a launch failed: ") + cudaGetErrorString(status));
#elif defined(__HIPCC__) && defined(HIP_INCLUDE_HIP_HIP_RUNTIME_API_H)
  static_cast<void>(hipGetLastError());
  work();
  if (const auto status = hipGetLastError(); status != hipSuccess)
    throw Error(std::string("a launch failed: ") + hipGetErrorString(status));
#else
  work();
#endif
}

}  // namespace detail

/// Passed to a benchmark function. Only the body that the function gives to `run` is timed.
class HIWATER_API State {
 public:
  explicit State(detail::CaseRun& run) : run_(run) {}

  /// This case's value on an axis, as a number, a bool or a std::string.
  template <class T>
  T param(const std::string& axis) const {
    if constexpr (std::is_same_v<T, bool>) {
      return text_of(axis) == "true" ||
             (text_of(axis) != "false" && integer_of(axis, 1, false) != 0);
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer_of(axis, 8 * sizeof(T), std::is_signed_v<T>));
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(number_of(axis));
    } else {
      return T(text_of(axis));
    }
  }

  /// The device that `--device` chose, or 0. For CUDA and HIP it is already the current device.
  int device() const;

  /// Times `body` on the host. Its return value, if any, is passed to `keep`.
  template <class Body>
  void run(Body body) {
    time(nullptr, {}, detail::loop_of(body));
  }

  /// Times `body` on the host, and on the device the work that it queues on `stream`.
  template <class Body>
  void run(Stream stream, Body body) {
    detail::checking_launches([&] { time(&stream, {}, detail::loop_of(body)); });
  }

  /// As `run`, with an untimed `prepare` before every call of `body`.
  template <class Prepare, class Body>
  void run_each(Prepare prepare, Body body) {
    time(nullptr, detail::loop_of(prepare), detail::loop_of(body));
  }
  template <class Prepare, class Body>
  void run_each(Stream stream, Prepare prepare, Body body) {
    detail::checking_launches(
        [&] { time(&stream, detail::loop_of(prepare), detail::loop_of(body)); });
  }

  /// How much one call of the body processes, for a rate.
  void items(double count);
  void bytes(double count);

  void metric(const std::string& name, double value, const std::string& unit = "",
              Better better = Better::by_name);

  /// Marks the case as skipped, and leaves its function by throwing.
  [[noreturn]] void skip(const std::string& reason);

 private:
  const std::string& text_of(const std::string& axis) const;
  std::int64_t integer_of(const std::string& axis, int bits, bool is_signed) const;
  double number_of(const std::string& axis) const;
  void time(const Stream* stream, detail::Loop prepare, detail::Loop body);

  detail::CaseRun& run_;
};

/// One value on an axis. It is kept as text.
class HIWATER_API AxisValue {
 public:
  AxisValue(const char* text) : text_(text) {}
  AxisValue(std::string text) : text_(static_cast<std::string&&>(text)) {}
  AxisValue(bool truth) : text_(truth ? "true" : "false") {}
  AxisValue(double number);
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  AxisValue(Integer number) : text_(std::to_string(number)) {}

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// A registered function and its options. It gives one case for each combination of axis values.
class HIWATER_API Case {
 public:
  /// What HIWATER_BENCH calls. Cases run in the order of their registration.
  Case(const char* name, void (*function)(State&), bool optimised);

  Case axis(const std::string& name, std::initializer_list<AxisValue> values);

  /// Compares the cases at the axis's other values with the case at `value`. All are set up first
  /// and then timed interleaved, so one case's set-up must not change what another's body does.
  Case baseline(const std::string& axis, const AxisValue& value);

  /// Exactly this many timed calls, in place of the stopping rule.
  Case iterations(std::int64_t count);
  /// Exactly this many untimed calls first, in place of the warm-up rule.
  Case warmup(std::int64_t count);
  Case time_limit(double seconds);

  /// Flush the cache before every call. With `hot()` as well, each mode is a separate case.
  Case cold();
  /// Time batches of calls with the cache warm. This is the default.
  Case hot();

  Case skip(const std::string& reason = "");
  /// If any cases are so marked, only they run.
  Case only();

 private:
  detail::CaseSpec* spec_;
};

/// The harness's `main`, to call from a program that has its own. Returns the exit status.
HIWATER_API int bench_main(int argc, char** argv);

namespace detail {

template <class Fixture, void (*Function)(State&, Fixture&)>
void with_fixture(State& state) {
  if constexpr (std::is_constructible_v<Fixture, State&>) {
    Fixture fixture(state);
    Function(state, fixture);
  } else {
    Fixture fixture;
    Function(state, fixture);
  }
}

}  // namespace detail
}  // namespace hiwater

#ifdef __OPTIMIZE__
#define HIWATER_DETAIL_OPTIMISED true
#else
#define HIWATER_DETAIL_OPTIMISED false
#endif
#define HIWATER_DETAIL_PASTE(a, b) a##b
#define HIWATER_DETAIL_CASE(number)                                                           \
  [[maybe_unused]] static const ::hiwater::Case HIWATER_DETAIL_PASTE(hiwater_case_, number) = \
      ::hiwater::Case

/// Registers `void function(hiwater::State&)`. Options follow, as in HIWATER_BENCH(f).cold();
#define HIWATER_BENCH(...) \
  HIWATER_DETAIL_CASE(__COUNTER__)(#__VA_ARGS__, __VA_ARGS__, HIWATER_DETAIL_OPTIMISED)

/// Registers `void function(hiwater::State&, Fixture&)`. Each case gets a new fixture, constructed
/// from the `State` if it accepts one. The constructor is the set-up, the destructor the tear-down.
#define HIWATER_BENCH_WITH(Fixture, function) \
  HIWATER_DETAIL_CASE(__COUNTER__)            \
  (#function, ::hiwater::detail::with_fixture<Fixture, function>, HIWATER_DETAIL_OPTIMISED)
