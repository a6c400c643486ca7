#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/figures.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

std::optional<double> mprof_bytes(std::string_view mebibytes) {
  const auto number = number_in(mebibytes, ';');
  return number >= 0.0 && number < 1e12 ? std::optional(std::round(*number * mib)) : std::nullopt;
}

class MprofLog {
 public:
  explicit MprofLog(const TextInput& input) : lines_(input) {}

  MaybeRecord read() {
    while (const auto line = lines_.next()) {
      const auto fields = words(line->text);
      const std::string kind = fields.empty() ? "" : lower_case(fields[0]);
      if (kind == "cmdline") {
        command_ = trim(trim(line->text).substr(kind.size()));
        run_starts_ = true;
      } else if (kind == "mem" && !(line->is_cut_off && fields.size() < 3)) {
        add_sample(*line, fields);
      } else if (kind == "chld" && samples_ > 0 && !(line->is_cut_off && fields.size() < 4)) {
        const auto bytes = fields.size() == 4 ? mprof_bytes(fields[2]) : std::nullopt;
        if (!bytes) lines_.reject(*line, "expected CHLD, a number, a size in MiB and a time");
        has_children_ = true;
        note(level_ += *bytes);
      } else if (kind == "func" && fields.size() >= 6) {
        // A function's own readings at its two ends, which samples may have missed.
        for (const std::size_t at : {2, 4})
          function_peak_ = std::max(function_peak_, mprof_bytes(fields[at]).value_or(0));
      }
    }
    if (samples_ == 0) return std::nullopt;
    record_.results = {result()};
    return record_;
  }

 private:
  void add_sample(const Line& line, const std::vector<std::string_view>& fields) {
    const auto bytes = fields.size() == 3 ? mprof_bytes(fields[1]) : std::nullopt;
    const auto time = fields.size() == 3 ? number_in(fields[2], ';') : std::nullopt;
    if (!bytes || !time) {
      if (samples_ == 0 && command_.empty()) return;  // Some other file's "mem".
      lines_.reject(line, "expected MEM, a size in MiB and a time");
    }
    if (samples_++ == 0 && is_possible_date(*time)) record_.started_unix_time = time;
    if (std::exchange(run_starts_, false)) run_peaks_.push_back(0);
    note(level_ = *bytes);
  }

  void note(double bytes) {
    run_peaks_.back() = std::max(run_peaks_.back(), bytes);
    if (bytes > peak_ && !command_.empty()) name_ = command_;
    peak_ = std::max(peak_, bytes);
  }

  Result result() const {
    Result result{name_};
    Metric& peak = result.metrics.emplace_back(new_metric(
        metric::host_peak, std::max(peak_, function_peak_), "",
        has_children_ ? "mprof's highest sample, as summed RSS" : "mprof's highest sample"));
    peak.statistics["count"] = samples_;
    if (has_children_)
      peak.figure.mark_upper_bound("summed RSS counts a shared page once for each process");
    if (run_peaks_.size() > 1) {
      result.warnings.emplace_back(
          fmt::format("the log holds {} runs, and host_peak is the highest", run_peaks_.size()));
      result.metrics.push_back(sampled_metric("host_peak_of_each_run", unit::bytes, run_peaks_));
    }
    return result;
  }

  Lines lines_;
  Record record_;
  std::string name_ = "mprof";
  std::string command_;
  std::vector<double> run_peaks_;
  double level_ = 0;  // Of the last sample, with the children that follow it.
  double peak_ = -1;
  double function_peak_ = 0;
  double samples_ = 0;
  bool run_starts_ = true;
  bool has_children_ = false;
};

MaybeRecord read_mprof(const TextInput& input) { return MprofLog(input).read(); }

}  // namespace

Format mprof_format() {
  return {.title = "mprof", .source = "mprof", .read_text = read_mprof, .is_log = true};
}

}  // namespace hiwater
