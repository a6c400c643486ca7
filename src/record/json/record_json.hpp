#pragma once

#include <string>

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "record/record.hpp"

namespace hiwater {

/// The "hiwater" field of a record. Fields may be added without changing it.
constexpr int record_format = 1;

/// One line, with its line end.
std::string to_json(const Record& record);

/// The same in two parts, and without unknown fields: the record with no results, and their list.
std::string heading_json(const Record& record);
std::string results_json(const Record& record);

/// It needs only "hiwater" and "results". Units become base units.
Record read_record(const json::Node& root);
/// The same with its unknown fields, for one that will be written again.
Record read_whole_record(const json::Node& root);
/// What tells a result from others, and its figures.
Result read_bare_result(const json::Node& node);
std::vector<Result> read_phases(const json::Node& result);
std::vector<Result> read_results(const json::Node& list);

/// Throws unless the record will read back. A store must never take one that would not.
void require_storable(const Record& record, const std::string& source);

/// As members of the open object.
void write_identity(json::Writer& out, const DeviceIdentity& device);
DeviceIdentity read_identity(const json::Node& node);

/// An object of texts and numbers, which may be absent.
Params params_at(const json::Node& node, std::string_view key);
void write_params(json::Writer& out, const Params& params);

/// As the member "metrics" of the open object.
void write_metrics(json::Writer& out, const std::vector<Metric>& metrics);

}  // namespace hiwater
