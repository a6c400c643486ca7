#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/watch_outputs.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/watch/frame_stream.hpp"
#include "probe/gpu/visible_list.hpp"
#include "report/text/watch_view.hpp"

namespace hiwater {
namespace {

std::vector<Watcher::Numbered> numbered(const Gpus& chosen, const GpuSurvey& survey) {
  const Gpus all = with_slices_for_parents(survey.all);
  std::vector<Watcher::Numbered> gpus;
  for (const auto& gpu : chosen) {
    int number = 0;
    while (!all.at(number)->identity().is(gpu->identity())) ++number;
    gpus.push_back({number, gpu});
  }
  return gpus;
}

/// Empty, after saying why, if there is nothing to watch.
std::optional<Watcher> watcher_for(const Arguments& arguments) {
  const std::string choice = arguments.text("gpu").value_or("all");
  const GpuSurvey survey = survey_gpus_patiently();
  const Reading<Gpus> gpus = choose_gpus(survey, choice);
  if (!gpus && !arguments.has("pid")) {
    tell(Error("nothing to watch: " + gpus.why().detail,
               "`hiwater devices` says what was looked for, and --pid watches host memory"));
    return std::nullopt;
  }
  Watcher watcher(numbered(gpus ? gpus.value() : Gpus(), survey));
  for (const std::string& typed : arguments.all("pid")) {
    const auto pid = to_number<pid_t>(trim(typed));
    if (!pid)
      throw Error(fmt::format("--pid: '{}' is not a number", typed), "`pgrep NAME` finds a pid");
    watcher.add_tree(*pid, gpus ? choose_gpus(survey_gpus_patiently(), choice) : gpus);
  }
  return watcher;
}

Descriptor take_over_signals() {
  sigset_t wanted;
  ::sigemptyset(&wanted);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP, SIGPIPE}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    // nohup's choice stands.
    if (signal != SIGHUP || action.sa_handler != SIG_IGN) ::sigaddset(&wanted, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  return Descriptor(::signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
}

/// Returns whether to go on.
bool handle_signal(const Descriptor& signals, WatchOutputs& outputs) {
  signalfd_siginfo info{};
  if (::read(signals.number(), &info, sizeof info) != sizeof info) return true;
  if (info.ssi_signo == SIGTSTP) outputs.suspend();
  outputs.redraw();
  return info.ssi_signo == SIGTSTP || info.ssi_signo == SIGWINCH;
}

bool asked_to_quit(int keyboard) {
  char key = 0;
  return ::read(keyboard, &key, 1) != 1 || key == 'q' || key == 'Q';
}

int watch(const Arguments& arguments) {
  const double interval_seconds = arguments.duration("interval").value_or(1);
  const double duration_seconds = arguments.duration("duration").value_or(1e9);
  std::optional<int> frames_left = arguments.count("count", 1);
  std::optional<Watcher> watcher = watcher_for(arguments);
  if (!watcher) return exit_status::could_not_tell;

  WatchOutputs outputs(arguments);
  const Descriptor signals = take_over_signals();
  const double start_seconds = monotonic_seconds();
  FrameStream stream(std::move(*watcher), interval_seconds);
  for (bool going = true; going;) {
    std::array<pollfd, 3> sources{{{stream.descriptor(), POLLIN, 0},
                                   {signals.number(), POLLIN, 0},
                                   {outputs.keyboard(), POLLIN, 0}}};
    const timespec patience = to_timespec(start_seconds + duration_seconds - monotonic_seconds());
    ::ppoll(sources.data(), sources.size(), &patience, nullptr);
    for (WatchFrame& frame : stream.take()) {
      if (frame.ends_interval && frames_left) --*frames_left;
      going = frames_left != 0 && !all_trees_ended(frame);
      going = outputs.show(std::move(frame)) && going;
      if (!going) break;
    }
    if (sources[1].revents != 0 && !handle_signal(signals, outputs)) going = false;
    if (sources[2].revents != 0 && asked_to_quit(sources[2].fd)) going = false;
    if (monotonic_seconds() - start_seconds >= duration_seconds) going = false;
  }
  return outputs.close(monotonic_seconds() - start_seconds) ? exit_status::fine
                                                            : exit_status::could_not_tell;
}

}  // namespace

Command watch_command() {
  return {
      "watch",
      "[OPTION]…",
      "follow the GPUs, or running processes, live",
      Operands::none,
      {{"pid", "PID", "follow this process and its descendants too; may be repeated"},
       {"peaks", nullptr, "print a line only at each new maximum"},
       {"interval", "DURATION", "between lines or redraws; 1s by default"},
       {"count", "N", "stop after N intervals"},
       {"duration", "DURATION", "stop after this long"},
       gpu_option,
       {"json", "[FILE]", "write a line of JSON for each interval"},
       {"csv", "[FILE]", "write nvidia-smi's timestamp, index, memory.used and utilization.gpu"},
       {"prometheus", "FILE", "keep this node_exporter textfile up to date"},
       {"peak-window", "DURATION", "how far back that file's peaks go; 2min by default"}},
      watch};
}

}  // namespace hiwater
