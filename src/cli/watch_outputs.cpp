#include "cli/watch_outputs.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <csignal>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "cli/args/output.hpp"
#include "report/data/watch_log.hpp"
#include "report/text/watch_view.hpp"

namespace hiwater {

// Prometheus scrapes once a minute unless told otherwise, and one scrape may fail.
constexpr double default_peak_window_seconds = 120;

WatchOutputs::WatchOutputs(const Choice& choice)
    : prometheus_path_(choice.prometheus_path),
      prometheus_(choice.peak_window_seconds.value_or(default_peak_window_seconds)) {
  has_csv_ = choice.csv_path.has_value();
  const auto& json = choice.json_path;
  const auto& csv = choice.csv_path;
  const bool peaks = choice.only_peaks;
  const bool is_stdout_taken = json == "-" || csv == "-" || prometheus_path_ == "-";
  if (peaks && is_stdout_taken)
    throw Error("--peaks and another output would write to the same place",
                "give that output a file of its own");
  const auto add = [&](const std::string& path,
                       std::string (*lines_of)(const WatchFrame&)) -> Log& {
    return logs_.emplace_back(Log{path, open_for_appending(path, Existing::replace), lines_of});
  };
  if (json) add(*json, to_json);
  if (csv) write_all(add(*csv, device_csv_rows).file.number(), device_csv_heading);
  if (is_stdout_taken) return;
  if (peaks) {
    add("-", new_peaks_of).wants_every_frame = true;
  } else if (Terminal::of(STDOUT_FILENO).interactive) {
    screen_.emplace();
  } else if (!prometheus_path_) {
    add("-", plain_lines_of);
  }
}

bool WatchOutputs::show(WatchFrame frame) {
  if (!latest_ && has_csv_ && device_csv_rows(frame).empty())
    warn("--csv has a row for each GPU, and there is none; --json has host memory too");
  latest_ = std::move(frame);
  if (latest_->ends_interval) redraw();
  if (prometheus_path_) update_prometheus_file();
  for (const Log& log : logs_) {
    if (!latest_->ends_interval && !log.wants_every_frame) continue;
    if (write_all(log.file.number(), log.lines_of(*latest_))) continue;
    if (errno == EPIPE) return false;
    const std::string cause = system_message();
    close(latest_->seconds);
    throw Error(fmt::format("cannot write '{}': {}", log.path, cause));
  }
  return true;
}

/// A disk that is full for a while must not end a watch that is meant to last for months.
void WatchOutputs::update_prometheus_file() {
  try {
    write_file(*prometheus_path_, prometheus_.update_and_render(*latest_));
    prometheus_fails_ = false;
  } catch (const Error& error) {
    if (!std::exchange(prometheus_fails_, true)) warn(error.what());
  }
}

void WatchOutputs::redraw() const {
  if (screen_ && latest_) Screen::draw(live_view_of(*latest_, Terminal::of(STDOUT_FILENO)));
}

void WatchOutputs::suspend() {
  const bool had_screen = screen_.has_value();
  screen_.reset();
  std::raise(SIGSTOP);
  if (had_screen) screen_.emplace();
}

bool WatchOutputs::close(double seconds) {
  screen_.reset();
  if (!latest_) {
    print_stderr(Error("stopped before the first reading came"));
    return false;
  }
  latest_->seconds = seconds;
  print_stderr(closing_peaks_of(*latest_, Terminal::of(STDERR_FILENO)));
  return !prometheus_fails_;
}

}  // namespace hiwater
