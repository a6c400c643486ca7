#include "trace/gpu/tracer.hpp"

#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "trace/gpu/cupti_search.hpp"
#include "trace/gpu/findings.hpp"

namespace hiwater {

Tracer::Tracer(const TraceFolder& folder, const std::string& program, Suppressions suppressions)
    : folder_(folder.path()),
      cupti_paths_(join(find_cupti(program), "\n")),
      suppressions_(std::move(suppressions)) {}

void Tracer::start_trace() const {
  create_trace(folder_, cupti_paths_, environment_variable("CUDA_INJECTION64_PATH").value_or(""));
}

void Tracer::explain(Result& result, StackReader& stacks, bool finds_leaks,
                     const GpuExplanationOptions& options) const {
  Trace trace = read_trace(folder_, result.devices);
  if (options.untraced_process && trace.tracer_error.empty()) {
    trace.tracer_error =
        *options.untraced_process +
        " loaded a GPU runtime without the tracer; start it with the environment that it "
        "would inherit, and add your own variables to that";
  }
  if (finds_leaks) add_findings(result, trace, stacks, suppressions_);
  add_gpu_explanation(result, trace, stacks, suppressions_, options);
}

}  // namespace hiwater
