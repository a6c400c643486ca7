#include <nanobind/stl/function.h>
#include <nanobind/stl/variant.h>

#include "base/clock.hpp"
#include "bench/benchmark_body.hpp"
#include "binding.hpp"
#include "measure/gpu/patience.hpp"
#include "measure/gpu/used_memory_peak.hpp"
#include "measure/scope/open_scope.hpp"
#include "ops/gpu_choice.hpp"
#include "ops/leaks/bracket.hpp"
#include "probe/runtime/opencl_counter.hpp"
#include "record/record_json.hpp"
#include "report/data/inventory.hpp"
#include "report/text/leaks.hpp"

namespace hiwater {
namespace {

/// Each figure, or the text of why there is none.
using Figures = nb::typed<nb::dict, nb::str, std::variant<double, std::string>>;

/// One that is dropped unstopped still ends.
class PythonScope {
 public:
  explicit PythonScope(double gpu_interval) : open_(std::make_unique<OpenScope>(gpu_interval)) {}
  PythonScope(const PythonScope&) = delete;
  PythonScope& operator=(const PythonScope&) = delete;
  ~PythonScope() { close(); }

  Figures stop() {
    {
      const GilReleased unlocked;
      close();
    }
    Figures figures;
    for (const Metric& metric : metrics_) {
      const Reading<double> exact = metric.figure.exact();
      const char* name = metric.name.c_str();
      if (!exact) {
        figures[name] = exact.why().detail;
      } else if (metric.unit == unit::bytes) {
        figures[name] = static_cast<Bytes>(exact.value());
      } else {
        figures[name] = exact.value();
      }
    }
    return figures;
  }

 private:
  void close() {
    if (open_) metrics_ = OpenScope::close(std::move(open_));
  }

  std::unique_ptr<OpenScope> open_;
  std::vector<Metric> metrics_;
};

void bind_scopes(nb::module_& module) {
  nb::class_<PythonScope>(module, "Scope")
      .def(nb::init<double>(), nb::arg("gpu_interval"), WithoutGil())
      .def("stop", &PythonScope::stop);

  nb::class_<UsedMemoryPeak>(module, "UsedMemoryPeak")
      .def(
          "__init__",
          [](UsedMemoryPeak* self, std::optional<std::size_t> count) {
            Gpus gpus = survey_gpus_patiently().all;
            gpus.resize(std::min(gpus.size(), count.value_or(gpus.size())));
            new (self) UsedMemoryPeak(std::move(gpus));
          },
          nb::arg("count").none(), WithoutGil())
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

  nb::class_<LeakBracket>(module, "LeakCheck")
      .def(
          "__init__",
          [](LeakBracket* self, Bytes tolerance, double settle,
             std::optional<std::function<Bytes()>> live_bytes) {
            new (self) LeakBracket(find_and_choose_gpus("").chosen,
                                   {tolerance, settle, std::move(live_bytes).value_or(nullptr)});
          },
          nb::arg("tolerance"), nb::arg("settle"), nb::arg("live_bytes").none(), WithoutGil())
      .def("check", &LeakBracket::check, WithoutGil())
      .def("repeat", &LeakBracket::repeat, WithoutGil());
}

/// `repeat(n)` is a loop in Python, where a call costs less than one from here would.
std::string benchmark(const nb::typed<nb::callable, void(int)>& repeat, const std::string& api,
                      std::intptr_t handle, double time_limit,
                      std::optional<std::int64_t> iterations, std::optional<std::int64_t> warmup,
                      bool cold, bool each_call_alone) {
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
  plan.device_time_of_every_call = each_call_alone;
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
