#include <nanobind/stl/function.h>

#include "base/clock.hpp"
#include "bench/benchmark_body.hpp"
#include "binding.hpp"
#include "hiwater/hiwater.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/gpu/used_memory_peak.hpp"
#include "probe/runtime/opencl_counter.hpp"
#include "record/record_json.hpp"
#include "report/text/inventory.hpp"
#include "report/text/leaks.hpp"

namespace hiwater {
namespace {

/// Each figure, or the text of why there is none.
nb::dict figures_of(const Measurement& m) {
  nb::dict figures;
  const auto put = [&](const char* name, const auto& reading) {
    figures[name] = reading ? nb::cast(reading.value()) : nb::cast(reading.why().detail);
  };
  figures[metric::time] = m.time;
  put(metric::cpu_time, m.cpu_time);
  put(metric::host_peak, m.host_peak);
  put(metric::host_growth, m.host_growth);
  put(metric::gpu_peak, m.gpu_peak);
  put(metric::gpu_growth, m.gpu_growth);
  put(metric::gpu_util, m.gpu_util);
  put(metric::gpu_util_peak, m.gpu_util_peak);
  put(metric::gpu_energy, m.gpu_energy);
  return figures;
}

void bind_scopes(nb::module_& module) {
  nb::class_<Scope>(module, "Scope")
      .def("__init__",
           [](Scope* self, double gpu_interval) { new (self) Scope(ScopeOptions{gpu_interval}); })
      .def("stop", [](Scope& scope) { return figures_of(scope.stop()); });

  nb::class_<UsedMemoryPeak>(module, "UsedMemoryPeak")
      .def(
          "__init__",
          [](UsedMemoryPeak* self, std::optional<std::size_t> count) {
            Gpus gpus = survey_gpus_patiently().all;
            gpus.resize(std::min(gpus.size(), count.value_or(gpus.size())));
            new (self) UsedMemoryPeak(std::move(gpus));
          },
          nb::arg("count").none())
      .def("stop", &UsedMemoryPeak::stop, WithoutGil());

  nb::class_<OpenClCounter>(module, "OpenClCounter")
      .def(nb::init<>())
      .def("follow", [](OpenClCounter& counter, std::intptr_t buffer,
                        Bytes bytes) { counter.follow(reinterpret_cast<cl_mem>(buffer), bytes); })
      .def("live", &OpenClCounter::live)
      .def("peak", &OpenClCounter::peak);

  // A type with a shortcut for its calls never looks at a replaced __init__. Without one it
  // behaves the same, a little more slowly.
  module.def("call_through_init", [](const nb::type_object& type) {
    reinterpret_cast<PyTypeObject*>(type.ptr())->tp_vectorcall = nullptr;
  });
  module.def(
      "devices", [] { return to_json(devices()); }, WithoutGil());
}

void bind_leaks(nb::module_& module) {
  nb::class_<LeakReport>(module, "LeakReport")
      .def_prop_ro(
          "verdict",
          [](const LeakReport& r) {
            return std::array{"clean", "retained", "leak", "unknown"}.at(std::size_t(r.verdict));
          })
      .def_prop_ro("leaked",
                   [](const LeakReport& r) {
                     return r.leaked_bytes ? std::optional(r.leaked_bytes.value()) : std::nullopt;
                   })
      .def_ro("retained", &LeakReport::retained_bytes)
      .def_ro("explanation", &LeakReport::explanation)
      .def("tracker_lines", [](const LeakReport& r, const std::string& name) {
        return tracker_lines(name, r, 0, unix_seconds());
      });

  nb::class_<LeakCheck>(module, "LeakCheck")
      .def(
          "__init__",
          [](LeakCheck* self, Bytes tolerance, double settle, std::function<Bytes()> live_bytes) {
            new (self) LeakCheck({tolerance, settle, std::move(live_bytes)});
          },
          nb::arg("tolerance"), nb::arg("settle"), nb::arg("live_bytes").none())
      .def("check", &LeakCheck::check, WithoutGil())
      .def("repeat", &LeakCheck::repeat, WithoutGil());
}

/// `repeat(n)` is a loop in Python, where a call costs less than one from here would.
std::string benchmark(const nb::callable& repeat, const std::string& api, std::intptr_t handle,
                      double time_limit, std::optional<std::int64_t> iterations,
                      std::optional<std::int64_t> warmup, bool cold, bool each_call_alone) {
  const detail::Loop loop{[](void* callable, std::uint64_t times) {
                            nb::handle(static_cast<PyObject*>(callable))(times);
                          },
                          repeat.ptr()};
  const Stream stream{api == "cuda"  ? Stream::Api::cuda
                      : api == "hip" ? Stream::Api::hip
                                     : Stream::Api::opencl,
                      reinterpret_cast<void*>(handle)};
  SamplingPlan plan{time_limit, iterations, warmup};
  if (each_call_alone) plan.largest_batch = 1;
  return results_json(
      {.results = {benchmark_body({{}, loop, cold ? Cache::cold : Cache::hot},
                                  api.empty() ? nullptr : &stream, plan,
                                  each_call_alone ? MemoryPass::skipped : MemoryPass::wanted)}});
}

}  // namespace

void bind_measuring(nb::module_& module) {
  bind_scopes(module);
  bind_leaks(module);
  module.def("benchmark", benchmark, nb::arg("repeat"), nb::arg("api"), nb::arg("handle"),
             nb::arg("time_limit"), nb::arg("iterations").none(), nb::arg("warmup").none(),
             nb::arg("cold"), nb::arg("each_call_alone"));
}

}  // namespace hiwater
