#pragma once

// The parts of a record's JSON that are about jobs.

#include "base/json/reader.hpp"
#include "base/json/writer.hpp"
#include "record/job.hpp"

namespace hiwater {

void write_rank(json::Writer& out, const Rank& rank);
Rank read_rank(const json::Node& node);

/// The job's fields are direct members of the result's JSON object.
void write_job(json::Writer& out, const JobDetails& job);
JobDetails read_job(const json::Node& result);

}  // namespace hiwater
