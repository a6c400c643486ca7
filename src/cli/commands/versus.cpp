#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "base/escape.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/verdict_output.hpp"
#include "judge/pairs.hpp"
#include "measure/command_run.hpp"
#include "measure/gpu/observer.hpp"
#include "term/progress.hpp"

namespace hiwater {
namespace {

constexpr double usual_time_seconds = 10;
constexpr int progress_steps = 1000;
// A verdict can come well before a useful ratio does, so quick commands get a few more rounds.
constexpr std::size_t ample_rounds = 20;
constexpr double ample_seconds = 2;

/// If not, it may be one of the shell's own, such as `cd`.
bool is_a_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return true;
  const std::string path = environment_variable("PATH").value_or("/usr/bin:/bin");
  const auto folders = split(path, ':');
  return std::any_of(folders.begin(), folders.end(), [&](std::string_view folder) {
    return ::access(fmt::format("{}/{}", folder, name).c_str(), X_OK) == 0;
  });
}

CommandLine command_line_of(const std::string& typed) {
  if (trim(typed).empty())
    throw Error("a command is empty", "for example: hiwater versus 'gzip -k f' 'xz -k f'");
  const auto plain = plain_words_of(typed);
  return {.arguments = plain && is_a_program(plain->front())
                           ? *plain
                           : std::vector<std::string>{"/bin/sh", "-c", typed},
          .is_silent = true};
}

class Contest {
 public:
  explicit Contest(const Arguments& arguments)
      : typed_(arguments.operands()),
        contenders_(typed_.size()),
        launcher_(lines_with(arguments.text("prepare"))) {
    const std::string gpu_choice = arguments.text("gpu").value_or("");
    observation_.gpus =
        choose_gpus(gpu_choice == "none" ? GpuSurvey{} : survey_gpus_patiently(), gpu_choice);
  }

  /// Each command once, in random order. Nothing if a signal came.
  std::optional<std::vector<Result>> round() {
    std::vector<std::size_t> order(contenders_);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), dice_);
    std::vector<Result> results(contenders_);
    for (const std::size_t index : order) {
      if (typed_.size() > contenders_ && !stop()) run(contenders_, {});
      if (!stop()) results[index] = run(index, observation_);
    }
    return stop() ? std::nullopt : std::optional(std::move(results));
  }

  std::optional<Interruption> stop() { return launcher_.interruption(); }

  bool only_some_need_a_shell() const {
    const auto has_shell = [&](std::size_t index) {
      return launcher_.command(index).arguments ==
             std::vector<std::string>{"/bin/sh", "-c", typed_[index]};
    };
    for (std::size_t index = 1; index < contenders_; ++index) {
      if (has_shell(index) != has_shell(0)) return true;
    }
    return false;
  }

 private:
  std::vector<CommandLine> lines_with(const std::optional<std::string>& prepare) {
    if (prepare) typed_.push_back(*prepare);
    std::vector<CommandLine> lines;
    std::transform(typed_.begin(), typed_.end(), std::back_inserter(lines), command_line_of);
    return lines;
  }

  Result run(std::size_t index, const Observation& observation) {
    Result result = measure_run(launcher_, standard_collectors(observation), index);
    if (result.status == Status::ok || stop()) return result;
    throw Error(fmt::format("'{}' failed: {}", typed_[index], result.message),
                "run it by itself to see its output; if that status is normal, add `|| true`");
  }

  std::vector<std::string> typed_;  // The contenders, and then what prepares for each.
  std::size_t contenders_;
  Launcher launcher_;
  Observation observation_;
  std::mt19937 dice_{std::random_device()()};
};

void play(Contest& contest, PairedRounds& rounds, int warmups, double allowed_seconds) {
  ProgressBar progress(progress_steps);
  for (int round = 0; round < warmups && !contest.stop(); ++round) {
    progress.show(0, "warm-up");
    contest.round();
  }
  const Stopwatch clock;
  // A look costs more the more rounds there are, so they thin out.
  for (std::size_t next_look = 1; const auto results = contest.round();) {
    rounds.add(*results);
    const double seconds = clock.seconds();
    if (seconds >= allowed_seconds) return;
    progress.show(static_cast<int>(progress_steps * seconds / allowed_seconds),
                  counted(rounds.rounds(), "round"));
    const bool is_early = rounds.rounds() < ample_rounds && seconds < ample_seconds;
    if (is_early || rounds.rounds() < next_look) continue;
    if (rounds.is_settled()) return;
    next_look = rounds.rounds() * 33 / 32 + 1;
  }
}

int versus(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const std::string& typed : arguments.operands()) names.push_back(without_passwords(typed));
  if (names.size() < 2)
    throw Error("give two commands or more, each in quotes",
                "for example: hiwater versus 'gzip -k f' 'xz -k f'");
  const VerdictOutput output(arguments);
  const double allowed_seconds = arguments.duration("time").value_or(usual_time_seconds);
  const int warmups = arguments.count("warmup", 0).value_or(1);
  Contest contest(arguments);
  PairedRounds rounds(names, output.threshold());
  play(contest, rounds, warmups, allowed_seconds);
  Comparison comparison = rounds.comparison();
  comparison.candidate = fmt::format("{} of {}", counted(rounds.rounds(), "round"),
                                     join({names.begin() + 1, names.end()}, ", "));
  if (contest.only_some_need_a_shell())
    comparison.notes.emplace_back(
        "only some of the commands need a shell, whose start is part of their figures");
  const int status = output.send(comparison);
  const auto stop = contest.stop();
  if (stop) die_if_ctrl_c(*stop);
  return stop ? 128 + stop->signal : status;
}

}  // namespace

Command versus_command() {
  return {"versus",
          "[OPTION]… 'COMMAND' 'COMMAND'…",
          "run commands in turns, and compare each with the first",
          Operands::words,
          {{"time", "DURATION", "stop after this long, even if unsure; 10s by default"},
           {"warmup", "N", "run each N times first, unmeasured; 1 by default"},
           {"prepare", "COMMAND", "run this before every run, unmeasured"},
           gpu_option,
           threshold_option,
           strict_option,
           markdown_option,
           json_option},
          versus};
}

}  // namespace hiwater
