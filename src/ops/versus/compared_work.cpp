#include "ops/versus/compared_work.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/failure_reason.hpp"

namespace hiwater {
namespace {

// How long one case runs. Short runs keep the two sides of a pair close in time, so that they meet
// the same machine noise. A profile needs longer, to cover more than start-up.
constexpr double seconds_for_timing = 0.02;
constexpr double seconds_for_profiling = 0.5;

bool has_a_figure(const Result& result) {
  return std::ranges::any_of(result.metrics,
                             [](const Metric& metric) { return metric.figure.is_known(); });
}

}  // namespace

ComparedWork::ComparedWork(PairedRunner& runner, const VersusOptions& options)
    : timeout_seconds(options.timeout_seconds),
      runner_(runner),
      kind_(options.by_cases ? Kind::benchmark_program : Kind::command),
      sides_run_at_once_(options.pairing == Pairing::together) {}

void ComparedWork::detect_benchmark_program(const Side& side) {
  if (!BenchmarkProgram::is_benchmark_executable(side.command, side.folder)) return;
  try {
    program_of(side);
    kind_ = Kind::benchmark_program;
  } catch (const Error&) {
    return;  // It links to a benchmark library, but does not take that library's flags.
  }
}

void ComparedWork::detect_results(const Side& side, const std::string& output,
                                  const std::vector<std::string>& files_written) {
  std::vector<std::string> files = files_written;
  files.push_back(output);
  for (const std::string& file : files) {
    const WrittenCases written = cases_written_to(file);
    if (std::ranges::none_of(written.cases, has_a_figure)) continue;
    kind_ = Kind::results_writer;
    uses_pytest_ = written.source.name == "pytest-benchmark";
    if (file == output) return;
    const bool is_inside = file.starts_with(side.folder + "/");
    results_path_ = is_inside ? file.substr(side.folder.size() + 1) : file;
    if (is_inside || !sides_run_at_once_) return;
    throw Error(fmt::format("both sides would write {} at once", file), "give it a relative path");
  }
  // This text is in the legend of pytest-benchmark's table.
  uses_pytest_ = last_output_in(output).find("OPS: Operations Per Second") != std::string::npos;
  if (uses_pytest_) kind_ = Kind::results_writer;
}

const BenchmarkProgram& ComparedWork::program_of(const Side& side) {
  return programs_.try_emplace({side.command, side.folder}, side.command, side.folder)
      .first->second;
}

std::vector<std::string> ComparedWork::workloads_of(const Side& side) {
  return kind_ == Kind::benchmark_program ? program_of(side).cases() : std::vector<std::string>{""};
}

Variant ComparedWork::variant(const Side& side, std::size_t position, const std::string& workload,
                              Purpose purpose) {
  Variant planned{
      fmt::format("'{}'{}{}", side.command, side.revision.empty() ? "" : " at ", side.revision)};
  if (kind_ != Kind::command)
    planned.results_path = runner_.scratch().path_of(fmt::format("{}.out", position));
  std::string typed = side.command;
  if (kind_ == Kind::benchmark_program) {
    std::optional<double> seconds =
        purpose == Purpose::timing ? seconds_for_timing : seconds_for_profiling;
    if (gpu_workloads_.contains(workload)) seconds.reset();
    typed =
        program_of(side).command_for(workload, planned.results_path, seconds, sides_run_at_once_);
  }
  planned.command = command_line_of(typed, side.folder);
  planned.command.timeout_seconds = timeout_seconds;
  planned.command.inherits_stdin = true;
  planned.may_fail = kind_ != Kind::command;
  if (kind_ != Kind::results_writer) return planned;
  if (!results_path_.empty())
    planned.results_path =
        results_path_.starts_with('/') ? results_path_ : side.folder + "/" + results_path_;
  if (uses_pytest_) {
    planned.command.environment.push_back(
        pytest_benchmark_setting(planned.results_path, sides_run_at_once_));
  } else if (results_path_.empty()) {
    planned.command.out_path = planned.results_path;
  }
  return planned;
}

bool ComparedWork::record_case(const Result& result, const std::string& workload) {
  workload_by_case_.try_emplace(case_key(result), workload);
  if (kind_ != Kind::benchmark_program || !result.figure(metric::gpu_time).is_known()) return true;
  // A GPU's clock rate and caches take longer to stabilise than a short run lasts. So the round
  // that first shows GPU time is discarded, and `variant` no longer shortens this workload.
  const bool was_shortened = gpu_workloads_.insert(workload).second;
  return !was_shortened;
}

std::string ComparedWork::workload_of(const std::string& case_key) const {
  const auto found = workload_by_case_.find(case_key);
  return found == workload_by_case_.end() ? "" : found->second;
}

}  // namespace hiwater
