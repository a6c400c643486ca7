#include "trace/suppressions.hpp"

#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

/// Only `*` is special: C++ names are full of what globs and regular expressions would misread.
bool is_found_in(std::string_view text, std::string_view pattern) {
  std::size_t at = 0;
  for (const std::string_view piece : split(pattern, '*')) {
    at = text.find(piece, at);
    if (at == std::string_view::npos) return false;
    at += piece.size();
  }
  return true;
}

}  // namespace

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
      if (is_found_in(frame.function, pattern) || is_found_in(place, pattern) ||
          is_found_in(frame.module, pattern)) {
        return reason;
      }
    }
  }
  return std::nullopt;
}

}  // namespace hiwater
