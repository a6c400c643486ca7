#include "history/series.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/text.hpp"
#include "probe/host/git.hpp"

namespace hiwater {
namespace {

std::optional<double> time_of(const Record& record) {
  return record.commit && record.commit->unix_time ? record.commit->unix_time
                                                   : record.started_unix_time;
}

/// The kinds of device that a result ran on.
std::string devices_of(const Record& record, const Result& result) {
  std::set<std::string> names;
  for (const DeviceResult& device : result.devices) names.insert(device.name);
  if (names.empty()) names.insert(record.machine.gpus.begin(), record.machine.gpus.end());
  return join({names.begin(), names.end()}, ", ");
}

}  // namespace

void put_in_order(std::vector<Record>& records, const std::vector<std::string>& git_order) {
  // A commit's records stay together, at the time of the first.
  struct Place {
    double time;
    std::size_t in_git;
  };
  std::unordered_map<std::string, Place> places;
  for (const Record& record : records) {
    if (record.commit)
      places.try_emplace(record.commit->hash, Place{time_of(record).value_or(0), 0});
  }
  // Rebases and wrong clocks date a commit before its parent, so time is made never to go back.
  double latest = 0;
  for (std::size_t i = 0; i < git_order.size(); ++i) {
    const auto known = places.find(git_order[i]);
    if (known != places.end())
      known->second = {latest = std::max(latest, known->second.time), i + 1};
  }
  const auto rank = [&](const Record& record) {
    const Place place =
        record.commit ? places.at(record.commit->hash) : Place{time_of(record).value_or(0), 0};
    return std::tuple(place.time, place.in_git, record.commit && record.commit->dirty,
                      record.started_unix_time);
  };
  std::stable_sort(records.begin(), records.end(),
                   [&](auto& a, auto& b) { return rank(a) < rank(b); });
}

std::vector<Record> load_in_order(Store& store) {
  std::vector<Record> records;
  for (StoredRecord& stored : store.load()) records.push_back(std::move(stored.record));
  put_in_order(records, commits_oldest_first());
  return records;
}

std::vector<MetricSeries> series_of(const std::vector<Record>& records) {
  std::vector<MetricSeries> all;
  std::unordered_map<std::string, std::size_t> by_key;
  std::unordered_map<std::string, std::size_t> point_by_key;
  for (const Record& record : records) {
    const std::string setup = setup_key(record);
    // Uncommitted changes make each run a state of its own.
    const bool can_merge = record.commit && !record.commit->dirty;
    for (const Result& result : record.results) {
      if (result.status != Status::ok) continue;
      const std::string devices = devices_of(record, result);
      const std::string case_key =
          join({setup, Params::key_part(devices), Params::key_part(result.name),
                Params::key_part(result.version), Params::key_part(result.params.key())},
               "");
      for (const Metric& metric : result.metrics) {
        if (!metric.value) continue;
        const auto [entry, is_new] =
            by_key.try_emplace(case_key + Params::key_part(metric.name) + metric.unit, all.size());
        if (is_new) {
          std::vector<std::string> marks{record.machine.cpu, devices, describe(record.environment),
                                         result.version.substr(0, 8)};
          std::erase(marks, "");
          all.push_back({result.name, result.params, record.machine.name, join(marks, ", ")});
        }
        std::vector<SeriesPoint>& points = all[entry->second].points;
        const std::size_t at =
            can_merge ? point_by_key
                            .try_emplace(std::to_string(entry->second) + " " + record.commit->hash,
                                         points.size())
                            .first->second
                      : points.size();
        if (at == points.size()) {
          points.push_back({record.commit ? record.commit->hash : "", time_of(record), metric});
        } else {
          pool_metric(points[at].metric, metric);
        }
      }
    }
  }
  return all;
}

}  // namespace hiwater
