// Bindings for the before-and-after leak check.

#include "report/text/leaks.hpp"

#include "base/if_known.hpp"
#include "base/system/clock.hpp"
#include "binding.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/leaks/before_after.hpp"
#include "ops/leaks/framework_verdict.hpp"

namespace hiwater::python {

template <>
struct Convert<LeakReport> {
  static std::string name() { return "LeakReport"; }
  static LeakReport from(PyObject* object) {
    if (Py_TYPE(object) != Instance<LeakReport>::type) throw Error("expected a LeakReport");
    return *reinterpret_cast<Instance<LeakReport>*>(object)->value;
  }
  static Object to(LeakReport report) {
    return to_python(std::make_unique<LeakReport>(std::move(report)));
  }
};

namespace {

std::string verdict_of(const LeakReport& report) {
  return std::array{"clean", "retained", "leak", "unknown"}.at(std::size_t(report.verdict));
}

std::optional<Bytes> leaked_in(const LeakReport& report) { return if_known(report.leaked_bytes); }
Bytes retained_in(const LeakReport& report) { return report.retained_bytes; }
std::string explanation_of(const LeakReport& report) { return report.explanation; }

std::string tracker_lines_of(const LeakReport& report, const std::string& name) {
  return tracker_lines(name, report, 0, unix_seconds());
}

std::unique_ptr<BeforeAfterCheck> new_leak_check(Bytes tolerance, double settle,
                                                 std::optional<std::function<Bytes()>> live_bytes) {
  return std::make_unique<BeforeAfterCheck>(
      find_and_choose_gpus("").chosen,
      LeakOptions{tolerance, settle, std::move(live_bytes).value_or(nullptr)});
}

void include_host(BeforeAfterCheck& check, std::function<Bytes()> object_bytes) {
  check.include_host(std::move(object_bytes));
}

void begin_import_in(BeforeAfterCheck& check) {
  if (check.host()) check.host()->begin_import();
}

void end_import_in(BeforeAfterCheck& check) {
  if (check.host()) check.host()->end_import();
}

LeakReport report_in(const FrameworkVerdict& verdict) { return verdict.report; }
bool only_driver_grew_in(const FrameworkVerdict& verdict) { return verdict.only_driver_grew; }
bool is_host_leak_in(const FrameworkVerdict& verdict) { return verdict.is_host_leak; }

std::unique_ptr<FrameworkVerdict> revised_report(const BeforeAfterCheck& leak_check,
                                                 const LeakReport& report, Bytes tolerance,
                                                 bool is_capturing,
                                                 const std::string& allocator_error,
                                                 std::optional<Bytes> first_run_growth,
                                                 bool made_context, bool loads_lazily) {
  return std::make_unique<FrameworkVerdict>(revise_for_frameworks(
      report, leak_check.host_report(),
      {is_capturing, allocator_error, first_run_growth, made_context, loads_lazily}, tolerance));
}

}  // namespace

void bind_leaks(PyObject* module) {
  Class<LeakReport>(module, "LeakReport")
      .property<verdict_of>("verdict")
      .property<leaked_in>("leaked")
      .property<retained_in>("retained")
      .property<explanation_of>("explanation")
      .method<tracker_lines_of>("tracker_lines", {"name"});

  Class<FrameworkVerdict>(module, "FrameworkVerdict")
      .property<report_in>("report")
      .property<only_driver_grew_in>("only_driver_grew")
      .property<is_host_leak_in>("is_host_leak");

  Class<BeforeAfterCheck>::with_constructor<new_leak_check, Gil::released>(
      module, "LeakCheck", {"tolerance", "settle", "live_bytes"})
      .method<include_host, Gil::released>("include_host", {"object_bytes"})
      .method<begin_import_in, Gil::released>("begin_import")
      .method<end_import_in, Gil::released>("end_import")
      .method<revised_report>("revise", {"report", "tolerance", "is_capturing", "allocator_error",
                                         "first_run_growth", "made_context", "loads_lazily"})
      .method<&BeforeAfterCheck::check, Gil::released>("check")
      .method<&BeforeAfterCheck::repeat, Gil::released>("repeat", {"function", "calls"});
}

}  // namespace hiwater::python
