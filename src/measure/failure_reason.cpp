#include "measure/failure_reason.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/files/descriptor.hpp"
#include "base/secrets/redaction.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// Drops what a Python program logged before its traceback, unless the traceback is about a failed
/// child, whose own error is in the earlier output.
std::string_view relevant_output(std::string_view output) {
  for (const char* child_error :
       {"CalledProcessError", "ChildFailedError", "ProcessExitedException", "BrokenProcessPool",
        "exited unexpectedly"}) {
    if (output.find(child_error) != std::string_view::npos) return output;
  }
  const std::size_t traceback = output.find("Traceback (most recent call last)");
  return traceback == std::string_view::npos ? output : output.substr(traceback);
}

}  // namespace

std::string last_output_in(const std::string& path) {
  constexpr off_t max_bytes = 8192;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t start = std::max<off_t>(::lseek(file.number(), 0, SEEK_END) - max_bytes, 0);
  std::string text(max_bytes, 0);
  text.resize(std::max<ssize_t>(::pread(file.number(), text.data(), text.size(), start), 0));
  return redacted(text);
}

std::string describe_failure(const Result& result, const std::string& output) {
  std::string_view last;
  for (const std::string_view line : split(output, '\n')) {
    // Take the last line, but stop at a compiler's first error: the last line would be make's.
    if (!trim(line).empty() && last.find(" error: ") == std::string_view::npos) last = trim(line);
  }
  return last.empty() ? result.message : fmt::format("{}: {:.200}", result.message, last);
}

bool ran_out_of_memory(const Result& result, const std::string& output) {
  constexpr std::array phrases{"out of memory",
                               "out_of_memory",
                               "memoryerror",
                               "bad_alloc",
                               "cannot allocate memory",
                               "can't allocate memory",
                               "unable to allocate",
                               "resource_exhausted",
                               "resourceexhausted",
                               "memory allocation of",
                               "memory exhausted",
                               "errormemoryallocation",
                               "erroroutofmemory",
                               "status_alloc_failed",
                               "mem_object_allocation_failure"};
  if (result.status != Status::failed || result.command->runs.timed_out > 0) return false;
  const std::string text = lower_case(std::string(relevant_output(output)));
  return result.command->exit_status == 128 + SIGKILL ||
         std::ranges::any_of(
             phrases, [&](const char* phrase) { return text.find(phrase) != std::string::npos; });
}

}  // namespace hiwater
