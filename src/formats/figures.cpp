#include "formats/figures.hpp"

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "record/metrics/direction.hpp"
#include "stats/summary.hpp"

namespace hiwater {

Metric sampled_metric(std::string name, std::string unit, std::vector<double> samples) {
  Metric metric{std::move(name), std::move(unit), Unavailable{.detail = "the file has no figure"}};
  if (!samples.empty()) metric.figure = stats::median(samples);
  metric.samples = std::move(samples);
  return metric;
}

Metric counter_metric(std::string name) {
  const std::string lower = lower_case(name);
  Metric metric{std::move(name), lower == metric::bytes_per_second   ? unit::bytes_per_second
                                 : lower == metric::items_per_second ? unit::per_second
                                                                     : ""};
  if (preference_for(metric.name, metric.unit).better == Direction::higher)
    metric.better = Direction::higher;
  return metric;
}

double seconds_in(const json::Node& number) {
  const double seconds = number.is_null() ? -1 : number.number();
  if (seconds < 0) number.reject("expected a time of 0 s or more");
  return seconds;
}

std::vector<double> all_seconds_in(const json::Node& list) {
  std::vector<double> all;
  for (const json::Node& item : list.items()) all.push_back(seconds_in(item));
  return all;
}

void copy_statistics(Metric& metric, const json::Node& from,
                     std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = from.number_at(name)) metric.statistics[name] = *value;
  }
}

void set_start_date(Record& record, const std::string& date) {
  record.started_unix_time = parse_date(date);
  if (record.started_unix_time || date.empty() || record.results.empty()) return;
  // This text is hashed to detect repeated imports, so it must not vary by release or interface.
  record.results.front().warnings.emplace_back(
      "the file's date is in a form that could be misread; give --date");
}

void set_python(Record& record, const std::string& version, const std::string& implementation) {
  if (!version.empty())
    record.environment["python"] = version.substr(0, version.find('.', version.find('.') + 1));
  if (!implementation.empty() && lower_case(implementation) != "cpython")
    record.environment["implementation"] = implementation;
}

Metric mean_metric(double mean_seconds) {
  return new_metric(metric::time, mean_seconds, "", "the mean");
}

}  // namespace hiwater
