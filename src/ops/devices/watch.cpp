#include "ops/devices/watch.hpp"

#include "base/system/clock.hpp"
#include "measure/gpu/timeouts.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {
namespace {

std::vector<Watcher::Numbered> with_machine_wide_numbers(const Gpus& chosen,
                                                         const GpuSurvey& survey) {
  const Gpus all = expand_into_slices(survey.all);
  std::vector<Watcher::Numbered> gpus;
  for (const auto& gpu : chosen) {
    int number = 0;
    while (!all.at(number)->identity().is(gpu->identity())) ++number;
    gpus.push_back({number, gpu});
  }
  return gpus;
}

}  // namespace

Watch::Watch(WatchOptions options) : options_(std::move(options)) {
  const GpuSurvey survey = survey_gpus_with_timeout();
  // Unavailable if there is no GPU or none is wanted. An unknown GPU throws.
  const Reading<Gpus> gpus = choose_gpus(survey, options_.gpus);
  if (!gpus && options_.pids.empty()) why_nothing_to_watch_ = gpus.why();
  watcher_.emplace(with_machine_wide_numbers(gpus ? gpus.value() : Gpus(), survey));
  // Each process tree needs its own `Gpu` objects, since `focus_on` restricts a `Gpu` to one tree.
  for (const pid_t pid : options_.pids)
    watcher_->add_tree(pid, gpus ? choose_gpus(survey_gpus_with_timeout(), options_.gpus) : gpus);
}

void Watch::start() {
  start_seconds_ = monotonic_seconds();
  stream_.emplace(std::move(*watcher_), options_.interval_seconds);
}

std::vector<WatchFrame> Watch::take() {
  std::vector<WatchFrame> frames;
  for (WatchFrame& frame : stream_->take()) {
    if (has_ended_) break;
    if (frame.ends_interval && options_.intervals) --*options_.intervals;
    has_ended_ = options_.intervals == 0 || all_trees_ended(frame);
    frames.push_back(std::move(frame));
  }
  return frames;
}

double Watch::seconds() const { return monotonic_seconds() - start_seconds_; }

}  // namespace hiwater
