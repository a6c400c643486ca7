#include "job/folder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/text_stream.hpp"
#include "base/files/write_file.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

std::string path_of(const std::string& folder, const Rank& rank) {
  return fmt::format("{}/hiwater-rank-{}-{}.json", folder, rank.number, rank.job);
}

RankFile summarize_rank_file(const std::string& path) {
  const Record record = read_rank_file(path);
  RankFile file{path, *record.rank, record.rank->start_unix_time};
  file.rank.gpu_memory.clear();
  if (record.results.empty()) return file;
  const Figure& time = record.results.front().figure(metric::time);
  if (time.is_known()) file.end_unix_time += time.face_value();
  return file;
}

}  // namespace

void announce_rank(const std::string& folder, Record& record) {
  make_folder(folder);
  try {
    record.rank->attempt = read_rank_file(path_of(folder, *record.rank)).rank->attempt + 1;
  } catch (const Error&) {  // No readable earlier file, so this is the first attempt.
  }
  write_rank_file(folder, record);
}

void write_rank_file(const std::string& folder, const Record& record) {
  write_file(path_of(folder, *record.rank), to_json(record));
}

bool is_rank_file(const std::string& name) {
  return name.starts_with("hiwater-rank-") && name.ends_with(".json");
}

Record read_rank_file(const std::string& path) {
  const json::Document document(read_text_file(path, 256 * mib), path);
  Record record = read_record(document.root());
  if (!record.rank) document.root().reject("\"rank\" is missing");
  return record;
}

LatestJob latest_job_among(const std::vector<std::string>& paths) {
  std::vector<RankFile> files;
  files.reserve(paths.size());
  std::transform(paths.begin(), paths.end(), std::back_inserter(files), summarize_rank_file);
  const Rank last = std::max_element(files.begin(), files.end(), [](auto& a, auto& b) {
                      return a.rank.start_unix_time < b.rank.start_unix_time;
                    })->rank;
  std::erase_if(files, [&](const RankFile& file) {
    return file.rank.job != last.job || file.rank.count != last.count;
  });

  // If jobs share an id, a rank that never started this time still has its file from last time.
  // Such a file has a lower attempt number, and ended before the latest attempt began.
  std::pair<int, double> latest{0, -last.start_unix_time};  // The attempt, and minus its start.
  for (const RankFile& file : files)
    latest = std::max(latest, {file.rank.attempt, -file.rank.start_unix_time});
  std::erase_if(files, [&](const RankFile& file) {
    return file.rank.attempt < latest.first && file.end_unix_time < -latest.second;
  });

  std::sort(files.begin(), files.end(), [](auto& a, auto& b) {
    return std::tie(a.rank.node, a.rank.number) < std::tie(b.rank.node, b.rank.number);
  });
  const auto earlier = static_cast<int>(paths.size() - files.size());
  return {std::move(files), earlier};
}

}  // namespace hiwater
