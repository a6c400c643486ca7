#include "trace/gpu/tracer.hpp"

#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "trace/gpu/cupti_search.hpp"
#include "trace/gpu/findings.hpp"
#include "trace/injected_libraries.hpp"

namespace hiwater {
namespace {

constexpr const char* nvtx_variable = "NVTX_INJECTION64_PATH";

}  // namespace

Tracer::Tracer(const TraceFolder& folder, const std::string& program, Suppressions suppressions)
    : folder_(folder.path()),
      library_(folder.add_library("libhiwater_inject.so", inject_library())),
      preload_(folder.add_library("libhiwater_inject_preload.so", inject_preload())),
      cupti_paths_(join(find_cupti(program), "\n")),
      suppressions_(std::move(suppressions)) {
  folder.add_library(trace::pools_script, python_pools());
}

std::vector<std::string> Tracer::environment(const std::vector<std::string>& other_preloads) const {
  std::vector<std::string> settings = TraceFolder::environment_for(other_preloads, {preload_});
  const std::string layers = environment_variable("OPENCL_LAYERS").value_or("");
  settings.push_back("OPENCL_LAYERS=" + layers + (layers.empty() ? "" : ":") + library_);
  settings.push_back("CUDA_INJECTION64_PATH=" + library_);
  // NVTX loads only one injection library, so leave another profiler's setting alone.
  if (environment_variable(nvtx_variable).value_or("").empty())
    settings.push_back(std::string(nvtx_variable) + "=" + library_);
  return settings;
}

void Tracer::start_trace() const {
  create_trace(folder_, cupti_paths_, environment_variable("CUDA_INJECTION64_PATH").value_or(""));
}

void Tracer::read_into(Result& result) const {
  const Trace trace = read_trace(folder_);
  StackReader stacks(folder_);
  add_findings(result, trace, stacks, suppressions_);
}

void Tracer::explain(Result& result, StackReader& stacks, bool finds_leaks,
                     const GpuExplanationOptions& options) const {
  Trace trace = read_trace(folder_);
  if (options.untraced_process && trace.tracer_error.empty()) {
    trace.tracer_error =
        *options.untraced_process +
        " loaded a GPU runtime without the tracer; start it with the environment that it "
        "would inherit, and add your own variables to that";
  }
  if (finds_leaks) add_findings(result, trace, stacks, suppressions_);
  add_gpu_explanation(result, trace, stacks, suppressions_, options);
  if (!environment_variable(nvtx_variable).value_or("").empty())
    warn_once(result, std::string("NVTX's ranges are not phases, as ") + nvtx_variable + " is set");
}

}  // namespace hiwater
