#pragma once

#include <string>

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "record/record.hpp"

namespace hiwater {

/// The format version, stored in the "hiwater" field. Adding fields does not change the version.
constexpr int record_format = 1;

/// Serialises a record as one line of JSON, with a trailing newline.
std::string to_json(const Record& record);

/// A record in two parts, without unknown fields: all but the results, and the array of results.
std::string heading_json(const Record& record);
std::string results_json(const Record& record);

/// Requires only the members "hiwater" and "results". Converts values to base units.
Record read_record(const json::Node& root);
/// Like `read_record`, but keeps unknown fields, for a record that will be written out again.
Record read_whole_record(const json::Node& root);
/// Reads only a result's identity, status and metrics.
Result read_bare_result(const json::Node& node);
std::vector<Result> read_phases(const json::Node& result);
std::vector<Result> read_results(const json::Node& list);

/// Throws if a value is out of range, so that the history never stores an unreadable record.
void require_storable(const Record& record, const std::string& source);

/// Writes the fields as members of the currently open object.
void write_identity(json::Writer& out, const DeviceIdentity& device);
DeviceIdentity read_identity(const json::Node& node);

/// The `label` of each item of the list `key`. Empty if it is absent.
std::vector<std::string> texts_at(const json::Node& node, std::string_view key);
/// Reads the member `key`, an object of strings and numbers. Empty if it is absent.
Params params_at(const json::Node& node, std::string_view key);
void write_params(json::Writer& out, const Params& params);

/// Writes the member "metrics" of the currently open object.
void write_metrics(json::Writer& out, const std::vector<Metric>& metrics);

}  // namespace hiwater
