#include "formats/logs/unnamed_devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "stats/summary.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_buffered_rows = 2048;
constexpr std::size_t max_gpus_per_host = 16;
// A round is one poll of every GPU, with one row each. Querying a GPU takes milliseconds, so the
// rows of one round are close together.
constexpr double max_gap_within_round_seconds = 0.25;

constexpr const char* add_the_index = "add index to --query-gpu";

}  // namespace

/// The smallest N for which every Nth gap between rows is clearly longer than the others. Also sets
/// the gap that marks the start of a new round.
std::size_t UnnamedDevices::count_by_times() {
  for (std::size_t count = 2; count <= std::min(max_gpus_per_host, gaps_seconds_.size()); ++count) {
    std::vector<double> within;
    std::vector<double> between;
    for (std::size_t at = 0; at < gaps_seconds_.size(); ++at)
      ((at + 1) % count == 0 ? between : within).push_back(gaps_seconds_[at]);
    const double short_gap = stats::quantile(within, 0.9);
    const double long_gap = stats::quantile(between, 0.1);
    if (short_gap >= max_gap_within_round_seconds || long_gap <= 3 * short_gap + 0.002) continue;
    round_gap_threshold_seconds_ = long_gap / 2;
    return count;
  }
  return 0;
}

std::size_t UnnamedDevices::count_by_names() const {
  std::set<std::string_view> names;
  for (const BufferedRow& buffered : buffered_rows_) names.insert(buffered.row.name);
  for (std::size_t count = 2; names.size() > 1 && count <= max_gpus_per_host; ++count) {
    // Require two full rounds, unless every GPU in a round has a different name.
    bool repeats = count == names.size() || 2 * count <= buffered_rows_.size();
    for (std::size_t at = count; at < buffered_rows_.size(); ++at)
      repeats = repeats && buffered_rows_[at].row.name == buffered_rows_[at - count].row.name;
    if (repeats) return count;
  }
  return 0;
}

std::size_t UnnamedDevices::count_by_headers() const {
  const auto second =
      std::find_if(buffered_rows_.begin() + 1, buffered_rows_.end(),
                   [](const BufferedRow& buffered) { return buffered.is_after_header; });
  const auto count = static_cast<std::size_t>(second - buffered_rows_.begin());
  if (second == buffered_rows_.end() || count > max_gpus_per_host) return 0;
  for (std::size_t at = count; at < buffered_rows_.size(); ++at) {
    if (buffered_rows_[at].is_after_header != (at % count == 0)) return 0;
  }
  return count;
}

bool UnnamedDevices::is_clearly_one_gpu() const {
  if (buffered_rows_.size() == 1 || count_by_headers() == 1) return true;
  if (gaps_seconds_.empty()) return false;
  const double short_gap = stats::quantile(gaps_seconds_, 0.1);
  const bool is_evenly_spaced = gaps_seconds_.size() >= max_gpus_per_host && short_gap > 0 &&
                                stats::quantile(gaps_seconds_, 0.95) <= 3 * short_gap;
  return short_gap >= max_gap_within_round_seconds || is_evenly_spaced;
}

void UnnamedDevices::flush() {
  if (buffered_rows_.empty()) return;
  const auto all_have = [&](auto has) {
    return std::ranges::all_of(
        buffered_rows_, [&](const BufferedRow& buffered) { return has(buffered.row.unix_time); });
  };
  const bool has_times = all_have([](auto time) { return time.has_value(); });
  for (std::size_t at = 1; has_times && at < buffered_rows_.size(); ++at)
    gaps_seconds_.push_back(
        std::abs(*buffered_rows_[at].row.unix_time - *buffered_rows_[at - 1].row.unix_time));

  const std::size_t by_times = count_by_times();
  const std::size_t by_headers = has_times ? 0 : count_by_headers();
  const std::size_t by_names = count_by_names();
  gpu_count_ = stated_count_ > 0 ? stated_count_
                                 : std::max<std::size_t>({by_times, by_headers, by_names, 1});
  // Whole-second timestamps are inconclusive: one GPU polled several times a second clusters too.
  const bool times_are_conclusive = gpu_count_ == by_times &&
                                    2 * gpu_count_ <= buffered_rows_.size() &&
                                    !all_have([](auto time) { return *time == std::floor(*time); });
  if (stated_count_ == 0 && !times_are_conclusive && gpu_count_ != by_names &&
      !(gpu_count_ == 1 && is_clearly_one_gpu()))
    log_.warn(fmt::format(
        "the log does not say which GPU a row is of, and is read as that of {}; {}",
        gpu_count_ == 1 ? "one GPU" : fmt::format("{} GPUs", gpu_count_), add_the_index));
  for (BufferedRow& buffered : std::exchange(buffered_rows_, {}))
    assign_and_forward(buffered.row, buffered.is_after_header);
}

void UnnamedDevices::assign_and_forward(DeviceRow& row, bool is_after_header) {
  if (gpu_count_ > 1) {
    // Resynchronise at each header or pause, so that a missing row does not shift all later rows.
    const auto last = std::exchange(last_unix_time_, row.unix_time);
    const bool has_paused = round_gap_threshold_seconds_ && last && row.unix_time &&
                            *row.unix_time - *last > *round_gap_threshold_seconds_;
    if (is_after_header || has_paused || next_gpu_ == gpu_count_) next_gpu_ = 0;
    row.device = std::to_string(next_gpu_++);
  }
  log_.add(row);
}

void UnnamedDevices::add(DeviceRow& row) {
  const bool is_after_header = std::exchange(is_after_header_, false);
  if (gpu_count_ > 0) return assign_and_forward(row, is_after_header);
  buffered_rows_.push_back({row, is_after_header});
  if (buffered_rows_.size() == max_buffered_rows) flush();
}

}  // namespace hiwater
