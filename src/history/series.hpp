#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "history/index/index.hpp"
#include "record/history/series.hpp"
#include "record/metrics/repeats.hpp"

namespace hiwater {

/// Turns records, oldest first, into series. Failed and skipped results are left out, and the
/// records of one commit merge.
class HistoryBuilder {
 public:
  void add(const Record& record);

  /// Gives each of their machines one new state, whatever their commits. It comes last.
  void add_as_one_state(const std::vector<Record>& records);

  History finish() &&;

 private:
  struct Growing {
    MachineHistory history;
    std::unordered_map<std::string, std::size_t> series_by_key;
    std::vector<Repeats> last_runs;  // Of each series' last point.
    enum class Next { decides, starts_a_state, joins } next_record = Next::starts_a_state;
  };
  struct NewFigure {
    std::size_t series;
    const Metric* metric;
    double gpu_hertz;
  };

  static std::vector<NewFigure> figures_of(Growing& machine, const Record& record,
                                           const std::vector<const Result*>& cases);
  static bool joins_last_state(const Growing& machine, const Record& record,
                               const std::vector<NewFigure>& figures);

  bool makes_one_state_ = false;
  std::vector<Growing> machines_;
  std::unordered_map<std::string, std::size_t> machine_by_key_;
};

/// `runs` are in order.
History history_of(Index& index, const std::vector<StoredRun>& runs,
                   const Index::Wanted& wanted = {});

}  // namespace hiwater
