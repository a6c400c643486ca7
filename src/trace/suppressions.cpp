#include "trace/suppressions.hpp"

#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "hiwater/error.hpp"

namespace hiwater {

Suppressions::Suppressions()
    : rules_{{"/cupy/cuda/memory.", "CuPy's memory pool"},
             {"rmm::mr::*pool_memory_resource", "RMM's pool"},
             {"rmm::mr::*arena", "RMM's arena"}} {
  if (environment_variable("PYTORCH_NO_CUDA_MEMORY_CACHING") == "1") return;
  for (const char* pattern : {"c10::*CachingAllocator", "/libc10_cuda.so", "/libc10_hip.so"}) {
    rules_.push_back({pattern, "PyTorch's caching allocator"});
  }
}

void Suppressions::add_file(const std::string& path) {
  const std::string text = read_text_file(path, mib);
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const std::string_view pattern = trim(line);
    if (pattern.empty() || pattern.starts_with('#')) continue;
    if (pattern.find_first_not_of("*{}") == std::string_view::npos) {
      throw Error(fmt::format("{}:{}: '{}' names nothing", path, number, pattern),
                  "give part of a function, file or library name on each line");
    }
    rules_.push_back({std::string(pattern), fmt::format("suppressed by {}:{}", path, number)});
  }
}

std::optional<std::string> Suppressions::reason_for(const std::vector<StackFrame>& stack) const {
  for (const StackFrame& frame : stack) {
    const std::string place =
        frame.file.empty() ? "" : fmt::format("{}:{}", frame.file, frame.line);
    for (const auto& [pattern, reason] : rules_) {
      if (contains_pattern(frame.function, pattern) || contains_pattern(place, pattern) ||
          contains_pattern(frame.module, pattern)) {
        return reason;
      }
    }
  }
  return std::nullopt;
}

}  // namespace hiwater
