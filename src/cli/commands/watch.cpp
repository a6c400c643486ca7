#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "base/system/clock.hpp"
#include "base/text/text.hpp"
#include "cli/command.hpp"
#include "cli/watch_outputs.hpp"
#include "ops/devices/watch.hpp"

namespace hiwater::watch_command {
namespace {

constexpr ListOption pid_option{
    {"pid", "PID", "follow this process and its descendants too; may be repeated"}};
constexpr Switch peaks_option{{"peaks", nullptr, "print a line only at each new maximum"}};
constexpr DurationOption interval_option{
    {"interval", "DURATION", "between lines or redraws; 1s by default"}};
constexpr CountOption count_option{{"count", "N", "stop after N intervals"}, 1};
constexpr DurationOption duration_option{{"time", "DURATION", "stop after this long"}};
constexpr TextOption json_lines_option{{"json", "[FILE]", "write a line of JSON for each interval",
                                        0, output_file(OutputKind::watch_json)}};
constexpr TextOption csv_option{
    {"csv", "[FILE]", "write nvidia-smi's timestamp, index, memory.used and utilization.gpu", 0,
     output_file(OutputKind::watch_csv)}};
constexpr TextOption prometheus_option{{"prometheus", "FILE",
                                        "keep this node_exporter textfile up to date", 0,
                                        output_file(OutputKind::prometheus)}};
constexpr DurationOption window_option{
    {"peak-window", "DURATION", "how far back that file's peaks go; 2min by default"}};

WatchOptions watch_options_in(const Arguments& arguments) {
  WatchOptions options;
  options.gpus = arguments.get(gpu_option).value_or(options.gpus);
  options.interval_seconds = arguments.get(interval_option).value_or(options.interval_seconds);
  options.duration_seconds = arguments.get(duration_option).value_or(options.duration_seconds);
  options.intervals = arguments.get(count_option);
  for (const std::string& typed : arguments.get(pid_option)) {
    const auto pid = to_number<pid_t>(trim(typed));
    if (!pid)
      throw Error(fmt::format("--pid: '{}' is not a number", typed), "`pgrep NAME` finds a pid");
    options.pids.push_back(*pid);
  }
  return options;
}

/// Blocks the signals that `watch` handles, and returns a signalfd for them.
Descriptor open_signalfd() {
  sigset_t wanted;
  ::sigemptyset(&wanted);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP, SIGPIPE}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    // Under nohup, SIGHUP stays ignored.
    if (signal != SIGHUP || action.sa_handler != SIG_IGN) ::sigaddset(&wanted, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  return Descriptor(::signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
}

/// Returns false if the signal ends the watch.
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

int execute(const Arguments& arguments) {
  Watch watch(watch_options_in(arguments));
  if (watch.why_nothing_to_watch()) {
    print_stderr(
        Error("nothing to watch: " + watch.why_nothing_to_watch()->detail,
              "`hiwater devices` says what was looked for, and --pid watches host memory"));
    return exit_status::could_not_tell;
  }
  WatchOutputs outputs({.json_path = arguments.get(json_lines_option),
                        .csv_path = arguments.get(csv_option),
                        .prometheus_path = arguments.get(prometheus_option),
                        .peak_window_seconds = arguments.get(window_option),
                        .only_peaks = arguments.has(peaks_option)});
  const Descriptor signals = open_signalfd();

  watch.start();
  for (bool running = true; running; running = running && !watch.is_over()) {
    std::array<pollfd, 3> sources{{{watch.descriptor(), POLLIN, 0},
                                   {signals.number(), POLLIN, 0},
                                   {outputs.keyboard(), POLLIN, 0}}};
    const timespec timeout = to_timespec(watch.seconds_left());
    ::ppoll(sources.data(), sources.size(), &timeout, nullptr);
    for (WatchFrame& frame : watch.take()) running = running && outputs.show(std::move(frame));
    if (sources[1].revents != 0 && !handle_signal(signals, outputs)) running = false;
    if (sources[2].revents != 0 && asked_to_quit(sources[2].fd)) running = false;
  }
  return outputs.close(watch.seconds()) ? exit_status::fine : exit_status::could_not_tell;
}

}  // namespace

Command command() {
  return {"watch",
          "[OPTION]…",
          "follow the GPUs, or running processes, live",
          Operands::none,
          {pid_option, peaks_option, interval_option, count_option, duration_option, gpu_option,
           json_lines_option, csv_option, prometheus_option, window_option},
          execute};
}

}  // namespace hiwater::watch_command
