#include "ops/versus/self_timed.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

/// Strings that identify the output of well-known benchmark harnesses.
constexpr std::array<std::string_view, 16> harness_signatures{
    " ns/op",                      // go test, JMH and nanobench
    " us/op",                      // JMH
    " ms/op",                      // JMH
    "# JMH version",               //
    " ns/iter",                    // Rust's #[bench]
    "time:   [",                   // Criterion.rs
    "Timer precision:",            // Divan
    " CPU   Iterations",           // Google Benchmark
    "benchmark name    ",          // Catch2
    "Benchmark Results",           // NVBench and pytest-codspeed
    "OPS: Operations Per Second",  // pytest-benchmark
    ", best of ",                  // timeit
    "Mean +- std dev",             // pyperf
    " ops/sec",                    // Benchmark.js
    "BenchmarkDotNet",             //
    "BenchmarkTools.Trial"};

/// Whether `output` has the heading of the table that hiwater's harness prints.
bool has_harness_table(std::string_view output) {
  return std::ranges::any_of(split(output, '\n'), [](std::string_view line) {
    return line.starts_with("case ") && line.find(" median") != std::string_view::npos;
  });
}

}  // namespace

std::optional<std::string> why_time_is_meaningless(std::string_view output) {
  const auto is_printed = [&](std::string_view mark) { return output.find(mark) != output.npos; };
  if (!has_harness_table(output) && std::ranges::none_of(harness_signatures, is_printed))
    return std::nullopt;
  return "The command runs a benchmark program, whose cases run for a set time however fast they "
         "are, so its own time cannot pass. Compare the results that it writes as JSON, or give a "
         "hiwater or Google Benchmark program by itself, by a relative path.";
}

OutputCapture::OutputCapture(const std::string& path)
    // Open for writing too, so that the reader sees no end of file between commands.
    : pipe_(::mkfifo(path.c_str(), 0600) == 0
                ? ::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)
                : -1),
      finished_(::eventfd(0, EFD_CLOEXEC)) {
  if (pipe_.number() < 0 || finished_.number() < 0)
    throw Error(fmt::format("cannot make {}: {}", path, system_message()),
                "set TMPDIR to another folder");
  reader_ = std::thread([this] { read_until_finished(); });
}

void OutputCapture::read_until_finished() {
  constexpr std::size_t bytes_kept_per_end = 64 * kib;
  std::string part(bytes_kept_per_end, '\0');
  std::array<pollfd, 2> events{{{pipe_.number(), POLLIN, 0}, {finished_.number(), POLLIN, 0}}};
  while (events[1].revents == 0) {
    ::poll(events.data(), events.size(), -1);
    const ssize_t size = ::read(pipe_.number(), part.data(), part.size());
    text_.append(part, 0, std::max<ssize_t>(size, 0));
    if (text_.size() > 4 * bytes_kept_per_end)
      text_.erase(bytes_kept_per_end, text_.size() - 2 * bytes_kept_per_end);
  }
}

const std::string& OutputCapture::finish() {
  if (reader_.joinable()) {
    ::eventfd_write(finished_.number(), 1);
    reader_.join();
  }
  return text_;
}

}  // namespace hiwater
