// Bindings for benchmarking Python functions, alone or against each other.

#include "answer.hpp"
#include "bench/benchmark_body.hpp"
#include "binding.hpp"
#include "ops/versus/functions.hpp"
#include "record/json/record_json.hpp"

namespace hiwater::python {
namespace {

/// `repeat(n)` calls the function n times. The loop is in Python, where a call costs less than from
/// C++.
Body body_of(const Object& repeat, bool cold) {
  const detail::Loop loop{[](void* callable, std::uint64_t times) {
                            const Object count = to_python(times);
                            owned(hang_at_shutdown([&] {
                              return PyObject_CallFunctionObjArgs(static_cast<PyObject*>(callable),
                                                                  count.get(), nullptr);
                            }));
                          },
                          repeat.get()};
  return {{}, loop, cold ? Cache::cold : Cache::hot};
}

std::optional<Stream> stream_of(const std::string& api, std::intptr_t handle) {
  if (api.empty()) return std::nullopt;
  return Stream{api == "cuda"  ? Stream::Api::cuda
                : api == "hip" ? Stream::Api::hip
                               : Stream::Api::opencl,
                reinterpret_cast<void*>(handle)};
}

std::string benchmark(const Object& repeat, const std::string& api, std::intptr_t handle,
                      double time_limit, std::optional<std::int64_t> iterations,
                      std::optional<std::int64_t> warmup, bool cold, bool each_call_alone) {
  const std::optional<Stream> stream = stream_of(api, handle);
  SamplingPlan plan{time_limit, iterations, warmup};
  if (each_call_alone) plan.max_batch_calls = 1;
  plan.device_time_of_every_call = each_call_alone;
  return results_json(
      {.results = {benchmark_body(
           body_of(repeat, cold), stream ? &*stream : nullptr, plan,
           each_call_alone ? MemoryMeasurement::skipped : MemoryMeasurement::wanted)}});
}

/// Each of `memory_measurements` calls one function, and returns a record as JSON.
Answer versus(const std::vector<std::string>& names, const std::vector<Object>& repeats,
              const std::string& api, std::intptr_t handle, double time_limit,
              std::optional<double> threshold, bool cold, double seconds_spent,
              const std::vector<std::function<std::string()>>& memory_measurements) {
  BodiesOptions options{.names = names,
                        .stream = stream_of(api, handle),
                        .time_limit_seconds = time_limit,
                        .threshold = threshold.value_or(default_function_threshold),
                        .seconds_spent = seconds_spent};
  for (const Object& repeat : repeats) options.bodies.push_back(body_of(repeat, cold));
  for (const auto& measure_memory : memory_measurements) {
    options.memory_measurements.emplace_back([&] {
      return read_record(json::Document(measure_memory(), "record").root()).results.at(0);
    });
  }
  return answer_of(compare_bodies(options));
}

}  // namespace

void bind_timing(PyObject* module) {
  add_function<benchmark>(
      module, "benchmark",
      {"repeat", "api", "handle", "time_limit", "iterations", "warmup", "cold", "each_call_alone"});
  add_function<versus>(module, "versus",
                       {"names", "repeats", "api", "handle", "time_limit", "threshold", "cold",
                        "seconds_spent", "memory_measurements"});
}

}  // namespace hiwater::python
