#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/dates.hpp"
#include "base/text.hpp"
#include "formats/figures.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

MaybeRecord read_mprof(const TextInput& input) {
  Record record;
  Result result{"mprof"};
  std::vector<double> run_peaks;
  std::string command;
  double peak = -1;
  double samples = 0;
  bool run_starts = true;
  bool has_children = false;
  Lines lines(input);
  while (const auto line = lines.next()) {
    const auto fields = words(line->text);
    const std::string kind = fields.empty() ? "" : lower_case(fields[0]);
    has_children = has_children || kind == "chld";
    if (kind == "cmdline") {
      command = trim(trim(line->text).substr(kind.size()));
      run_starts = true;
    }
    if (kind != "mem" || (line->is_cut_off && fields.size() < 3)) continue;
    const auto mebibytes = fields.size() == 3 ? number_in(fields[1], ';') : std::nullopt;
    const auto time = fields.size() == 3 ? number_in(fields[2], ';') : std::nullopt;
    if (!(mebibytes >= 0.0 && mebibytes < 1e12) || !time) {
      if (samples == 0 && command.empty()) continue;  // Some other file's "mem".
      lines.reject(*line, "expected MEM, a size in MiB and a time");
    }
    const double bytes = std::round(*mebibytes * mib);
    if (samples++ == 0 && is_possible_date(*time)) record.started_unix_time = time;
    if (std::exchange(run_starts, false)) run_peaks.push_back(0);
    run_peaks.back() = std::max(run_peaks.back(), bytes);
    if (bytes > peak && !command.empty()) result.name = command;
    peak = std::max(peak, bytes);
  }
  if (samples == 0) return std::nullopt;
  result.metrics.push_back({.name = metric::host_peak,
                            .unit = unit::bytes,
                            .figure = peak,
                            .method = "mprof's highest sample",
                            .statistics = {{"count", samples}}});
  if (has_children)
    result.metrics.back().figure.mark_lower_bound(
        "the log lists children apart, and they are not added");
  if (run_peaks.size() > 1) {
    result.warnings.emplace_back(
        fmt::format("the log holds {} runs, and host_peak is the highest", run_peaks.size()));
    result.metrics.push_back(sampled_metric("host_peak_of_each_run", unit::bytes, run_peaks));
  }
  record.results.push_back(std::move(result));
  return record;
}

}  // namespace

Format mprof_format() { return {.title = "mprof", .source = "mprof", .read_text = read_mprof}; }

}  // namespace hiwater
