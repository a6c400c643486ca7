#pragma once

// Making metrics from what foreign files hold.

#include <string>
#include <vector>

#include "base/json/reader.hpp"
#include "record/record.hpp"

namespace hiwater {

/// With the median as its value. No samples give no value.
Metric sampled_metric(std::string name, std::string unit, std::vector<double> samples);

/// A user's counter, whose unit and direction can only be told from its name.
Metric counter_metric(std::string name);

/// Rejects what cannot be a time.
double seconds_in(const json::Node& number);
std::vector<double> all_seconds_in(const json::Node& list);

/// Copies those of the members that are numbers into the metric's statistics.
void take_statistics(Metric& metric, const json::Node& from,
                     std::initializer_list<const char*> names);

/// Sets when the record began. A date that cannot be read is left out, with a warning.
void take_date(Record& record, const std::string& date);

/// The time of a tool that gives no samples.
Metric mean_metric(double mean);

}  // namespace hiwater
