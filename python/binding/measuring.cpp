// Bindings for measuring from inside Python: scopes, GPU memory counters and the list of devices.

#include <mutex>

#include "base/system/freed_memory.hpp"
#include "binding.hpp"
#include "measure/gpu/timeouts.hpp"
#include "measure/gpu/used_memory_peak.hpp"
#include "measure/scope/open_scope.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "probe/runtime/opencl_counter.hpp"
#include "report/data/inventory.hpp"

namespace hiwater::python {
namespace {

/// By metric name: the value, or the reason why it is unknown.
using Figures = Dict<std::variant<Bytes, double, std::string>>;

/// A measured block of Python code. The destructor ends the scope if `stop` was never called.
class PythonScope {
 public:
  explicit PythonScope(double gpu_interval) : open_(std::make_unique<OpenScope>(gpu_interval)) {}
  PythonScope(const PythonScope&) = delete;
  PythonScope& operator=(const PythonScope&) = delete;
  ~PythonScope() { close(); }

  Figures stop() {
    close();
    return so_far();
  }

  Figures so_far() {
    Figures figures;
    const std::lock_guard lock(mutex_);
    for (const Metric& metric : open_ ? open_->so_far() : result_.metrics) {
      const Reading<double> upper_bound = metric.figure.at_most();
      if (!upper_bound) {
        figures.emplace_back(metric.name, upper_bound.why().detail);
      } else if (metric.unit == unit::bytes) {
        figures.emplace_back(metric.name, static_cast<Bytes>(upper_bound.value()));
      } else {
        figures.emplace_back(metric.name, upper_bound.value());
      }
    }
    return figures;
  }

  /// Call after `stop`. For each figure that is only an upper bound, gives the reason.
  Dict<std::string> upper_bounds() {
    Dict<std::string> reasons;
    const std::lock_guard lock(mutex_);
    for (const Metric& metric : result_.metrics) {
      if (metric.figure.bounds().is_upper)
        reasons.emplace_back(metric.name, metric.figure.why_upper_bound());
    }
    return reasons;
  }

  /// Call after `stop`. Gives the [seconds, bytes] points of each kind of memory.
  Dict<std::vector<std::vector<double>>> timelines() {
    Dict<std::vector<std::vector<double>>> all;
    const std::lock_guard lock(mutex_);
    for (const NamedTimeline& timeline : result_.timelines) {
      auto& points = all.emplace_back(timeline.name, 0).second;
      for (const auto& [seconds, bytes] : timeline.points)
        points.push_back({seconds, static_cast<double>(bytes)});
    }
    return all;
  }

 private:
  void close() {
    const std::lock_guard lock(mutex_);
    if (open_) result_ = OpenScope::close(std::move(open_));
  }

  std::mutex mutex_;  // One thread may read the figures while another stops the scope.
  std::unique_ptr<OpenScope> open_;
  Result result_;
};

std::unique_ptr<PythonScope> open_scope(double gpu_interval) {
  return std::make_unique<PythonScope>(gpu_interval);
}

std::unique_ptr<UsedMemoryPeak> follow_used_memory(std::optional<std::size_t> count) {
  Gpus gpus = survey_gpus_with_timeout().all;
  gpus.resize(std::min(gpus.size(), count.value_or(gpus.size())));
  return std::make_unique<UsedMemoryPeak>(std::move(gpus));
}

std::unique_ptr<OpenClCounter> new_counter() { return std::make_unique<OpenClCounter>(); }

void follow_buffer(OpenClCounter& counter, std::intptr_t buffer, Bytes bytes) {
  counter.follow(reinterpret_cast<cl_mem>(buffer), bytes);
}

/// Clears a type's `tp_vectorcall`, which would bypass a patched `__init__`. The type then behaves
/// the same, a little more slowly. The stable ABI cannot set that slot, so it is located relative
/// to `tp_dict`, whose offset Python exposes. Returns false if the slot layout is not as expected.
bool call_through_init(const Object& type) {
  constexpr int to_tp_new = 6;
  constexpr int to_tp_bases = 9;
  constexpr int to_tp_vectorcall = 17;
  if (!PyType_Check(type.get())) return false;
  const Object offset =
      owned(PyObject_GetAttrString(reinterpret_cast<PyObject*>(&PyType_Type), "__dictoffset__"));
  auto** tp_dict = reinterpret_cast<void**>(reinterpret_cast<char*>(type.get()) +
                                            Convert<int>::from(offset.get()));
  auto* slots = reinterpret_cast<PyTypeObject*>(type.get());
  if (tp_dict[to_tp_new] != PyType_GetSlot(slots, Py_tp_new) ||
      tp_dict[to_tp_bases] != PyType_GetSlot(slots, Py_tp_bases))
    return false;
  tp_dict[to_tp_vectorcall] = nullptr;
  return true;
}

std::string devices_json() { return to_json(devices()); }

}  // namespace

void bind_measuring(PyObject* module) {
  Class<PythonScope>::with_constructor<open_scope, Gil::released>(module, "Scope", {"gpu_interval"})
      .method<&PythonScope::stop, Gil::released>("stop")
      .method<&PythonScope::so_far, Gil::released>("so_far")
      .method<&PythonScope::upper_bounds, Gil::released>("upper_bounds")
      .method<&PythonScope::timelines, Gil::released>("timelines");
  Class<UsedMemoryPeak>::with_constructor<follow_used_memory, Gil::released>(
      module, "UsedMemoryPeak", {"count"})
      .method<&UsedMemoryPeak::stop, Gil::released>("stop");
  Class<OpenClCounter>::with_constructor<new_counter>(module, "OpenClCounter")
      .method<follow_buffer>("follow", {"buffer", "size"})
      .method<&OpenClCounter::live>("live")
      .method<&OpenClCounter::peak>("peak");
  add_function<call_through_init>(module, "call_through_init", {"cls"});
  add_function<return_freed_memory>(module, "return_freed_memory");
  add_function<devices_json, Gil::released>(module, "devices");
}

}  // namespace hiwater::python
