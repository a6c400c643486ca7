#include "formats/exports/csv.hpp"

#include <fmt/format.h>

#include "base/system/clock.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"

namespace hiwater {

std::string csv_rows_of(const Record& record) {
  std::string csv;
  const auto date = [](std::optional<double> time) { return time ? format_utc(*time) : ""; };

  const Commit commit = record.commit.value_or(Commit{});
  const std::string context = join({date(record.started_unix_time), csv_cell(record.machine.name),
                                    csv_cell(describe(record.environment)), csv_cell(commit.hash),
                                    date(commit.unix_time), csv_cell(commit.branch)},
                                   ",");
  for_each_case(record, [&](const Result& result) {
    const std::string start = join(
        {context, csv_cell(result.name), csv_cell(describe(result.params)), name_of(result.status)},
        ",");
    if (result.metrics.empty()) csv += start + ",,,,,\n";
    for (const Metric& metric : result.metrics) {
      csv +=
          fmt::format("{},{},{},{},{},{}\n", start, csv_cell(metric.name), csv_cell(metric.unit),
                      metric.figure.is_known() ? fmt::format("{}", metric.figure.face_value()) : "",
                      metric.samples.size(), name_of(metric.figure.bounds()));
    }
  });
  return csv;
}

}  // namespace hiwater
