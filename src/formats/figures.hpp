#pragma once

// Helpers that the readers share, to build metrics from other tools' numbers.

#include <string>
#include <vector>

#include "base/json/reader.hpp"
#include "record/record.hpp"

namespace hiwater {

/// A metric whose value is the median of `samples`, or unknown if there are none.
Metric sampled_metric(std::string name, std::string unit, std::vector<double> samples);

/// A user-defined counter. Its unit and direction are inferred from its name.
Metric counter_metric(std::string name);

/// Throws, with the JSON path, unless the node is a number of 0 or more.
double seconds_in(const json::Node& number);
std::vector<double> all_seconds_in(const json::Node& list);

/// Copies the named members of `from` into the metric's statistics, if they are numbers.
void copy_statistics(Metric& metric, const json::Node& from,
                     std::initializer_list<const char*> names);

/// Sets the record's start time. An unparsable date is dropped, with a warning on the first result.
void set_start_date(Record& record, const std::string& date);

/// Adds Python's minor version to the environment, and its implementation unless that is CPython.
void set_python(Record& record, const std::string& version, const std::string& implementation);

/// The `time` metric for a tool that reports a mean and no samples.
Metric mean_metric(double mean_seconds);

}  // namespace hiwater
