#pragma once

// A job's folder has a file for each rank, which only that rank writes, and always whole. So it
// needs no lock, which shared file systems are bad at.

#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// Writes a record with no result, by which a rank that dies is told from one that never ran.
/// It sets the attempt.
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

/// There must be a path.
LatestJob latest_job_among(const std::vector<std::string>& paths);

/// One record, with one result. It holds one rank's record at a time.
Record merge_ranks(const LatestJob& job);

}  // namespace hiwater
