#pragma once

// A multi-rank job's folder has one file for each rank. Only that rank writes the file, and always
// atomically, so no locks are needed, which shared file systems handle badly.

#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// Writes a record with no result, so that a rank that dies can be told from one that never ran.
/// Sets `record.rank->attempt`.
void announce_rank(const std::string& folder, Record& record);
void write_rank_file(const std::string& folder, const Record& record);

bool is_rank_file(const std::string& name);

Record read_rank_file(const std::string& path);

struct RankFile {
  std::string path;
  Rank rank;
  double end_unix_time = 0;
};

struct LatestJob {
  std::vector<RankFile> files;  ///< By node, and then by rank.
  int earlier_files = 0;
};

/// Selects the rank files of the most recent job. `paths` must not be empty.
LatestJob latest_job_among(const std::vector<std::string>& paths);

/// Merges the ranks into one record with one result. Only one rank's file is in memory at a time.
Record merge_ranks(const LatestJob& job);

}  // namespace hiwater
