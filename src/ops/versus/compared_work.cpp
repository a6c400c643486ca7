#include "ops/versus/compared_work.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text/escape.hpp"
#include "measure/failure_reason.hpp"

namespace hiwater {
namespace {

// Many short runs pair better than a few long ones, but a profile needs more than a start.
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
      kind_(options.by_cases ? Kind::program : Kind::command),
      is_together_(options.pairing == Pairing::together) {}

void ComparedWork::look_for_a_program(const Side& side) {
  if (!BenchmarkProgram::seems_to_be(side.command, side.folder)) return;
  try {
    program_of(side);
    kind_ = Kind::program;
  } catch (const Error&) {
    return;  // It only links to the library.
  }
}

void ComparedWork::look_for_results(const Side& side, const std::string& output,
                                    const std::vector<std::string>& files_written) {
  std::vector<std::string> files = files_written;
  files.push_back(output);
  for (const std::string& file : files) {
    const WrittenCases written = cases_written_to(file);
    if (std::ranges::none_of(written.cases, has_a_figure)) continue;
    kind_ = Kind::writer;
    uses_pytest_ = written.source.name == "pytest-benchmark";
    if (file == output) return;
    const bool is_inside = file.starts_with(side.folder + "/");
    results_ = is_inside ? file.substr(side.folder.size() + 1) : file;
    if (is_inside || !is_together_) return;
    throw Error(fmt::format("both sides would write {} at once", file), "give it a relative path");
  }
  // From the legend of its table.
  uses_pytest_ = last_output_in(output).find("OPS: Operations Per Second") != std::string::npos;
  if (uses_pytest_) kind_ = Kind::writer;
}

const BenchmarkProgram& ComparedWork::program_of(const Side& side) {
  return programs_.try_emplace({side.command, side.folder}, side.command, side.folder)
      .first->second;
}

std::vector<std::string> ComparedWork::matches_of(const Side& side) {
  return kind_ == Kind::program ? program_of(side).cases() : std::vector<std::string>{""};
}

Variant ComparedWork::variant(const Side& side, std::size_t place, const std::string& match,
                              Purpose purpose) {
  Variant own{
      fmt::format("'{}'{}{}", side.command, side.revision.empty() ? "" : " at ", side.revision)};
  if (kind_ != Kind::command) own.results = runner_.scratch().path_of(fmt::format("{}.out", place));
  std::string typed = side.command;
  if (kind_ == Kind::program) {
    std::optional<double> seconds =
        purpose == Purpose::timing ? seconds_for_timing : seconds_for_profiling;
    if (on_a_device_.contains(match)) seconds.reset();
    typed = program_of(side).command_for(match, own.results, seconds, is_together_);
  }
  own.command = command_line_of(typed, side.folder);
  own.command.timeout_seconds = timeout_seconds;
  own.command.keeps_input = true;
  own.may_fail = kind_ != Kind::command;
  if (kind_ != Kind::writer) return own;
  if (!results_.empty())
    own.results = results_.starts_with('/') ? results_ : side.folder + "/" + results_;
  if (uses_pytest_) {
    own.command.environment.push_back(pytest_benchmark_setting(own.results, is_together_));
  } else if (results_.empty()) {
    own.command.out_path = own.results;
  }
  return own;
}

bool ComparedWork::note_case(const Result& result, const std::string& match) {
  match_by_case_.try_emplace(case_key(result), match);
  // A device's clock and caches take longer to settle than a brief run lasts.
  return kind_ != Kind::program || !result.figure(metric::gpu_time).is_known() ||
         !on_a_device_.insert(match).second;
}

std::string ComparedWork::match_of(const std::string& case_key) const {
  const auto found = match_by_case_.find(case_key);
  return found == match_by_case_.end() ? "" : found->second;
}

}  // namespace hiwater
