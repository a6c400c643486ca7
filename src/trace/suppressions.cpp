#include "trace/suppressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/files/text_stream.hpp"
#include "base/text/text.hpp"
#include "hiwater/error.hpp"
#include "trace/symbols/frame_origin.hpp"

namespace hiwater {

namespace {

/// Vendor libraries that allocate for a handle, which frameworks never destroy. The function names
/// are for programs that link the libraries statically.
constexpr std::array handle_patterns{"/libcublas*.so",    "/libcudnn*.so",     "/libcufft*.so",
                                     "/libcusolver*.so",  "/libcusparse*.so",  "/libcurand*.so",
                                     "/librocblas*.so",   "/libhipblas*.so",   "/librocfft*.so",
                                     "/librocsolver*.so", "/librocsparse*.so", "/librocrand*.so",
                                     "/libMIOpen*.so",    "cublasCreate",      "cudnnCreate"};

/// A thread may keep a spare handle, but a third from the same stack counts as a leak.
constexpr std::int64_t max_handles_per_thread = 2;

bool is_kept_handle(const std::vector<StackFrame>& stack, std::int64_t repeats) {
  const auto entry = std::find_if(stack.rbegin(), stack.rend(), [](const StackFrame& frame) {
    return std::any_of(handle_patterns.begin(), handle_patterns.end(),
                       [&](const char* pattern) { return matches_user_pattern(frame, pattern); });
  });
  if (entry == stack.rend()) return false;
  // PyTorch caches an FFT plan for each shape, all from one stack.
  const bool by_pytorch =
      entry != stack.rbegin() && matches_user_pattern(*std::prev(entry), "/libtorch_*.so");
  return by_pytorch || repeats <= max_handles_per_thread;
}

}  // namespace

Suppressions::Suppressions() {
  using trace::Pool;
  const auto add = [this](const char* reason, Pool pool,
                          std::initializer_list<const char*> patterns) {
    for (const char* pattern : patterns) rules_.push_back({pattern, reason, pool});
  };
  add("CuPy's memory pool", Pool::cupy, {"/cupy/cuda/memory."});
  add("pyopencl's pool", Pool::pyopencl, {"allocate_from_pyopencls_pool"});
  // Since 26.10 an inline namespace with the version follows `rmm::`.
  add("RMM's pool", Pool::rmm, {"rmm::*mr::*pool_memory_resource"});
  add("RMM's arena", Pool::rmm_arena, {"rmm::*mr::*arena"});
  // One communicator allocates in loops, so `repeats` cannot reveal a leaked second communicator.
  add("a communicator's buffers", Pool::none, {"/libnccl*.so", "/librccl*.so"});
  add("XLA's pool", Pool::xla, {"::BFCAllocator::", "/xla_cuda_plugin.so", "/xla_rocm_plugin.so"});
  add("PyTorch's caching allocator", Pool::pytorch,
      {"c10::*CachingAllocator", "/libc10_cuda.so", "/libc10_hip.so"});
}

void Suppressions::add_file(const std::string& path) {
  const std::string text = read_text_file(path, mib);
  int line_number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++line_number;
    const std::string_view pattern = trim(line);
    if (pattern.empty() || pattern.starts_with('#')) continue;
    if (pattern.find_first_not_of("*{}") == std::string_view::npos) {
      throw Error(fmt::format("{}:{}: '{}' names nothing", path, line_number, pattern),
                  "give part of a function, file or library name on each line");
    }
    rules_.push_back({std::string(pattern), fmt::format("suppressed by {}:{}", path, line_number),
                      trace::Pool::none, true});
  }
}

std::optional<std::string> Suppressions::reason_for(const std::vector<StackFrame>& stack,
                                                    std::int64_t repeats,
                                                    trace::PoolSettings settings) const {
  for (const StackFrame& frame : stack) {
    for (const Rule& rule : rules_) {
      if (!settings.turns_off(rule.pool) && matches_user_pattern(frame, rule.pattern))
        return rule.reason;
    }
  }
  if (is_kept_handle(stack, repeats)) return "held for a handle of a vendor's library";
  return std::nullopt;
}

trace::Pool Suppressions::pool_of(const std::vector<StackFrame>& stack) const {
  for (const StackFrame& frame : stack) {
    for (const Rule& rule : rules_) {
      if (rule.pool != trace::Pool::none && matches_user_pattern(frame, rule.pattern))
        return rule.pool;
    }
  }
  return trace::Pool::none;
}

bool Suppressions::is_suppressed(const std::vector<StackFrame>& stack) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.is_user_defined && std::ranges::any_of(stack, [&](auto& frame) {
             return matches_user_pattern(frame, rule.pattern);
           });
  });
}

}  // namespace hiwater
