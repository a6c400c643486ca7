#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "history/index/index.hpp"
#include "record/history/series.hpp"
#include "record/metrics/repeats.hpp"

namespace hiwater {

/// Turns records, oldest first, into one series per set-up, case and metric. Records of one commit
/// merge into one point (one `CodeState`). Failed and skipped results are left out.
class HistoryBuilder {
 public:
  void add(const Record& record);

  /// Adds `records` as one new state per machine, whatever their commits. Call it after `add`.
  void add_as_one_state(const std::vector<Record>& records);

  History finish() &&;

 private:
  struct MachineBuilder {
    MachineHistory history;
    std::unordered_map<std::string, std::size_t> series_by_key;
    std::vector<Repeats> last_point_runs;  // By series: the runs pooled in its last point.
    enum class NextRecord {
      depends_on_commit,
      starts_state,
      joins_state
    } next_record = NextRecord::starts_state;
  };
  struct NewFigure {
    std::size_t series;
    const Metric* metric;
    double gpu_hertz;
  };

  /// Matches each known metric of `cases` to its series, creating the series if it is new.
  static std::vector<NewFigure> figures_of(MachineBuilder& machine, const Record& record,
                                           const std::vector<const Result*>& cases);
  static bool joins_last_state(const MachineBuilder& machine, const Record& record,
                               const std::vector<NewFigure>& figures);

  bool forces_one_state_ = false;
  std::vector<MachineBuilder> machines_;
  std::unordered_map<std::string, std::size_t> machine_by_key_;
};

/// `runs` must be sorted oldest first.
History history_of(Index& index, const std::vector<StoredRun>& runs,
                   const Index::Wanted& wanted = {});

}  // namespace hiwater
