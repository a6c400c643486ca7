#include "ops/versus/paired_runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/system/environment.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "formats/read_paths.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/versus/self_timed.hpp"
#include "probe/git/checkout.hpp"
#include "trace/profiler.hpp"

namespace hiwater {
namespace {

constexpr const char* failed_run_remedy =
    "run it by itself to see its output; if that status is normal, add `|| true`";

/// Whether `name` is a path or is found on PATH. Otherwise it may be a shell builtin, such as `cd`.
bool is_executable(const std::string& name) {
  if (name.find('/') != std::string::npos) return true;
  const std::string path = environment_variable("PATH").value_or("/usr/bin:/bin");
  const auto folders = split(path, ':');
  return std::any_of(folders.begin(), folders.end(), [&](std::string_view folder) {
    return ::access(fmt::format("{}/{}", folder, name).c_str(), X_OK) == 0;
  });
}

std::vector<int> allowed_cores() {
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {::sched_getcpu()};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

/// One by default, since copies of a command that run at once may write the same file.
std::size_t max_cores_for(const VersusOptions& options, std::size_t allowed) {
  if (!options.cores) return 1;
  if (std::size_t(*options.cores) > allowed) {
    throw Error(
        fmt::format("{} cores were asked for, and hiwater may use {}", *options.cores, allowed),
        "ask for fewer");
  }
  return *options.cores;
}

/// Sets the file's mtime to 0, so that an old file is not mistaken for the next run's results.
void mark_as_stale(const std::string& file) {
  const std::array<timespec, 2> epoch{};
  if (!file.empty()) ::utimensat(AT_FDCWD, file.c_str(), epoch.data(), 0);
}

}  // namespace

CommandLine command_line_of(const std::string& typed, const std::string& folder) {
  if (trim(typed).empty())
    throw Error("a command is empty", "give each as one text, such as 'gzip -k f'");
  const auto plain = split_simple_command(typed);
  // In a checkout, a multi-line script stops at its first failure (`sh -e`), as a CI step does.
  const bool stops_at_failure = !folder.empty() && trim(typed).find('\n') != std::string_view::npos;
  return {.arguments =
              plain && is_executable(plain->front())
                  ? *plain
                  : std::vector<std::string>{"/bin/sh", stops_at_failure ? "-ec" : "-c", typed},
          .environment = folder.empty() ? std::vector<std::string>() : variables_that_locate_git(),
          .is_silent = true,
          .folder = folder,
          .stop_on_interrupt = !folder.empty()};
}

WrittenCases cases_written_to(const std::string& file) {
  WrittenCases written;
  // Google Benchmark leaves the file empty if no case matches. An mtime of 0 marks a stale file.
  if (struct stat status{};
      ::stat(file.c_str(), &status) != 0 || status.st_size == 0 || status.st_mtime == 0)
    return written;
  try {
    for (Record& record : read_paths({file}).records) {
      written.source = record.source;
      std::ranges::move(record.results, std::back_inserter(written.cases));
    }
  } catch (const Error& error) {
    written.read_error = error.what();
  }
  return written;
}

PairedRunner::PairedRunner(const VersusOptions& options, const Feedback& feedback,
                           std::size_t max_variants)
    : feedback_(feedback),
      prepare_(options.prepare),
      pairing_(options.pairing),
      captures_output_(!options.revisions && !options.by_cases),
      cores_(allowed_cores()),
      max_cores_(max_cores_for(options, cores_.size())),
      launcher_(pairing_ == Pairing::together ? max_cores_ * max_variants : 1) {
  // A benchmark program measures its own use of the GPUs.
  const GpuChoice gpus = find_and_choose_gpus(options.by_cases ? "none" : options.gpus);
  for (const std::string& warning : gpus.warnings) feedback.warn(warning);
  gpus_ = gpus.chosen;
  collectors_ = standard_collectors({.gpus = gpus_, .hidden_gpus = gpus.hidden});
}

const TemporaryFolder& PairedRunner::scratch() { return scratch_ ? *scratch_ : scratch_.emplace(); }

void PairedRunner::set_variants(std::vector<Variant> variants) {
  variants_ = std::move(variants);
  written_.assign(variants_.size(), {});
  ran_together_ = false;
}

/// GPUs are not sampled when variants run together: their GPU memory could not be told apart.
PlannedRun PairedRunner::plain_run(const Variant& variant, bool is_alone) const {
  return {variant.command,
          is_alone && variant.results_path.empty() ? collectors_ : standard_collectors({})};
}

std::vector<PairedRunner::Round> PairedRunner::round_in_turns() {
  if (!std::exchange(captures_output_, false))
    return run_in_turns([&](const Variant& variant) { return plain_run(variant, true); });
  const std::string path = scratch().path_of("output");
  OutputCapture capture(path);
  std::vector<Round> rounds = run_in_turns([&](const Variant& variant) {
    PlannedRun run = plain_run(variant, true);
    run.command.out_path = run.command.err_path = path;
    return run;
  });
  first_output_ = capture.finish();
  return rounds;
}

std::vector<PairedRunner::Round> PairedRunner::next_rounds(std::size_t cores) {
  if (pairing_ == Pairing::in_turns) return round_in_turns();
  return run_together([&](const Variant& variant) { return plain_run(variant, false); }, cores);
}

std::vector<PairedRunner::Round> PairedRunner::profiled_round() {
  const bool is_alone = pairing_ == Pairing::in_turns;
  const RunPlanner plan = [&](const Variant& variant) {
    CommandLine command = variant.command;
    const auto profiler = std::make_shared<Profiler>(
        command.arguments.front(),
        ProfilerConfig{ProfilerConfig::Host::peak, ProfilerConfig::CpuSampling::every_tick});
    std::ranges::move(profiler->environment(), std::back_inserter(command.environment));
    const Observation observation{.gpus = is_alone ? gpus_ : Reading<Gpus>(Unavailable{}),
                                  .listener = profiler->listener()};
    return PlannedRun{std::move(command), standard_collectors(observation, {profiler})};
  };
  return is_alone ? run_in_turns(plan) : run_together(plan, 1);
}

std::vector<PairedRunner::Round> PairedRunner::run_in_turns(const RunPlanner& plan) {
  std::vector<std::size_t> order(variants_.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random_);
  std::vector<Round> rounds(1, Round(order.size()));
  for (const std::size_t at : order) {
    prepare_in(variants_[at].command.folder);
    mark_as_stale(variants_[at].results_path);
    if (interruption()) return {};
    rounds[0][at] = check_run(at, std::move(measure({plan(variants_[at])})[0]));
  }
  if (interruption()) rounds.clear();
  return rounds;
}

std::vector<PairedRunner::Round> PairedRunner::run_together(const RunPlanner& plan,
                                                            std::size_t cores) {
  std::set<std::string> folders;
  for (const Variant& variant : variants_) {
    if (folders.insert(variant.command.folder).second) prepare_in(variant.command.folder);
    mark_as_stale(variant.results_path);
  }
  if (interruption()) return {};
  const std::size_t count = variants_.size();
  std::shuffle(cores_.begin(), cores_.end(), random_);
  std::vector<std::size_t> variant_by_lane;
  std::vector<PlannedRun> runs;
  for (std::size_t round = 0; round < cores; ++round) {
    for (std::size_t at = 0; at < count; ++at) variant_by_lane.push_back(at);
    std::shuffle(variant_by_lane.end() - std::ptrdiff_t(count), variant_by_lane.end(), random_);
    while (runs.size() < variant_by_lane.size()) {
      runs.push_back(plan(variants_[variant_by_lane[runs.size()]]));
      runs.back().core = cores_[round];
    }
  }
  ran_together_ = true;
  std::vector<Result> results = measure(runs);
  std::vector<Round> rounds(cores, Round(count));
  for (std::size_t lane = 0; lane < results.size(); ++lane)
    rounds[lane / count][variant_by_lane[lane]] =
        check_run(variant_by_lane[lane], std::move(results[lane]));
  if (interruption()) rounds.clear();
  return rounds;
}

bool PairedRunner::only_some_use_a_shell() const {
  const auto count = std::ranges::count_if(variants_, [](const Variant& variant) {
    const std::vector<std::string>& words = variant.command.arguments;
    return words.size() == 3 && words[0] == "/bin/sh" && words[1] == "-c";
  });
  return count > 0 && count < std::ssize(variants_);
}

std::vector<Result> PairedRunner::measure(const std::vector<PlannedRun>& runs) {
  std::vector<Result> results = measure_runs(launcher_, runs);
  if (!interruption()) input_.restore();
  return results;
}

Result PairedRunner::run_auxiliary(const CommandLine& command) {
  return std::move(measure({{command, {}}}).front());
}

void PairedRunner::prepare_in(const std::string& folder) {
  if (!prepare_ || interruption()) return;
  const Result result = run_auxiliary(command_line_of(*prepare_, folder));
  if (result.status != Status::ok && !interruption())
    throw Error(fmt::format("'{}' failed: {}", *prepare_, result.message), failed_run_remedy);
}

Result PairedRunner::check_run(std::size_t position, Result result) {
  const Variant& variant = variants_[position];
  if (!variant.results_path.empty()) written_[position] = cases_written_to(variant.results_path);
  // Warnings concern the whole process's figures, which are not used for a variant that writes
  // results or may fail.
  for (const Warning& warning : result.warnings) {
    if (variant.results_path.empty() && !variant.may_fail &&
        warned_.emplace(variant.title, warning.kind).second)
      feedback_.warn(fmt::format("{}: {}", variant.title, warning.text));
  }
  if (result.status == Status::ok || variant.may_fail || interruption()) return result;
  throw Error(fmt::format("{} failed: {}", variant.title, result.message),
              ran_together_
                  ? "it ran by itself; commands that run at once need files and ports of their own"
                  : failed_run_remedy);
}

}  // namespace hiwater
