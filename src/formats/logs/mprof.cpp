// Reads the .dat files of memory_profiler's `mprof run`. Sizes are in MiB:
//   CMDLINE python job.py          (starts a run)
//   MEM 40.0 1700000000.1          (a sample: size and Unix time)
//   CHLD 0 12.5 1700000000.1       (a child process, added to the preceding sample)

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
  const auto number = parse_cell_number(mebibytes, ';');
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
      } else if (kind == "mem" && !(line->is_unterminated && fields.size() < 3)) {
        add_sample(*line, fields);
      } else if (kind == "chld" && sample_count_ > 0 &&
                 !(line->is_unterminated && fields.size() < 4)) {
        const auto bytes = fields.size() == 4 ? mprof_bytes(fields[2]) : std::nullopt;
        if (!bytes) lines_.reject(*line, "expected CHLD, a number, a size in MiB and a time");
        has_children_ = true;
        update_peaks(sample_bytes_ += *bytes);
      } else if (kind == "func" && fields.size() >= 6) {
        // Memory at a function's entry and exit, which sampling may have missed.
        for (const std::size_t at : {2, 4})
          function_peak_bytes_ =
              std::max(function_peak_bytes_, mprof_bytes(fields[at]).value_or(0));
      }
    }
    if (sample_count_ == 0) return std::nullopt;
    record_.results = {result()};
    return record_;
  }

 private:
  void add_sample(const Line& line, const std::vector<std::string_view>& fields) {
    const auto bytes = fields.size() == 3 ? mprof_bytes(fields[1]) : std::nullopt;
    const auto time = fields.size() == 3 ? parse_cell_number(fields[2], ';') : std::nullopt;
    if (!bytes || !time) {
      // Before any sample or command, a malformed "mem" line means that this is not an mprof log.
      if (sample_count_ == 0 && command_.empty()) return;
      lines_.reject(line, "expected MEM, a size in MiB and a time");
    }
    if (sample_count_++ == 0 && is_possible_date(*time)) record_.started_unix_time = time;
    if (std::exchange(run_starts_, false)) run_peaks_.push_back(0);
    update_peaks(sample_bytes_ = *bytes);
  }

  void update_peaks(double bytes) {
    run_peaks_.back() = std::max(run_peaks_.back(), bytes);
    if (bytes > peak_bytes_ && !command_.empty()) name_ = command_;
    peak_bytes_ = std::max(peak_bytes_, bytes);
  }

  Result result() const {
    Result result{name_};
    Metric& peak = result.metrics.emplace_back(new_metric(
        metric::host_peak, std::max(peak_bytes_, function_peak_bytes_), "",
        has_children_ ? "mprof's highest sample, as summed RSS" : "mprof's highest sample"));
    peak.statistics["count"] = sample_count_;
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
  double sample_bytes_ = 0;  // The last MEM sample plus the CHLD lines after it.
  double peak_bytes_ = -1;
  double function_peak_bytes_ = 0;
  double sample_count_ = 0;
  bool run_starts_ = true;
  bool has_children_ = false;
};

bool is_mprof_line(std::string_view line) {
  if (line.starts_with("CMDLINE")) return true;
  if (!contains_any_case(line.substr(0, 3), "mem")) return false;
  const auto fields = words(line);
  return fields.size() == 3 && mprof_bytes(fields[1]);
}

MaybeRecord read_mprof(const TextInput& input) { return MprofLog(input).read(); }

}  // namespace

Format mprof_format() {
  return {.title = "mprof",
          .source = "mprof",
          .recognises_line = is_mprof_line,
          .read_text = read_mprof,
          .is_log = true};
}

}  // namespace hiwater
