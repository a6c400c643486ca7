#include "trace/injection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "protocol/gpu_layout.hpp"

namespace hiwater {
namespace {

constexpr const char* nvtx_variable = "NVTX_INJECTION64_PATH";

/// A setting that puts `before` and `after` around the user's own value of a list of paths.
std::string extended_list(const char* variable, const std::string& before,
                          const std::string& after) {
  std::vector<std::string> parts{before, environment_variable(variable).value_or(""), after};
  std::erase(parts, "");
  return fmt::format("{}={}", variable, join(parts, ":"));
}

bool preloads_own_operator_new() {
  const std::string preloads = environment_variable("LD_PRELOAD").value_or("");
  return std::ranges::any_of(std::array{"jemalloc", "tcmalloc", "mimalloc"}, [&](const char* name) {
    return preloads.find(name) != std::string::npos;
  });
}

}  // namespace

bool is_nvtx_taken() { return !environment_variable(nvtx_variable).value_or("").empty(); }

std::vector<std::string> inject_library(const TraceFolder& folder, Hooks hooks) {
  const bool hooks_host = hooks == Hooks::gpu_and_host;
  const std::string library =
      folder.add_library("libhiwater_inject.so", hooks_host ? inject_file() : inject_gpu_file());
  folder.add_library(trace::pools_script, python_pools_file());
  std::string preloads = folder.add_library("libhiwater_preload.so", preload_file());
  if (hooks_host && preloads_own_operator_new())
    preloads += ":" + folder.add_library("libhiwater_new.so", new_file());

  std::vector<std::string> settings{
      // The hooks of `malloc` must come before an allocator that the user preloads.
      hooks_host ? extended_list("LD_PRELOAD", preloads, "")
                 : extended_list("LD_PRELOAD", "", preloads),
      // AddressSanitizer refuses to start after another preload, though ours is compatible.
      extended_list("ASAN_OPTIONS", "verify_asan_link_order=0", ""),
      extended_list("OPENCL_LAYERS", "", library), "CUDA_INJECTION64_PATH=" + library};
  if (!is_nvtx_taken()) settings.push_back(fmt::format("{}={}", nvtx_variable, library));
  return settings;
}

}  // namespace hiwater
