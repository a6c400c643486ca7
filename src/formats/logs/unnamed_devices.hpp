#pragma once

#include <vector>

#include "formats/logs/device_log.hpp"

namespace hiwater {

/// Assigns rows to GPUs in a log that has no device column. A monitor polls the GPUs in a fixed
/// order, so their number can be inferred from the period with which timestamps cluster, the header
/// recurs or the GPU names repeat. The first rows are buffered until that number is decided.
class UnnamedDevices {
 public:
  explicit UnnamedDevices(DeviceLog& log) : log_(log) {}

  void note_header() { is_after_header_ = true; }
  /// For a log with a "count" column. Overrides the inference.
  void set_count(std::size_t count) { stated_count_ = count; }
  void add(DeviceRow& row);
  /// Decides the number of GPUs and forwards the buffered rows. Call it at the end of the log.
  void flush();

 private:
  struct BufferedRow {
    DeviceRow row;
    bool is_after_header;
  };

  // Each returns the number of GPUs that its clue suggests, or 0 if the clue is inconclusive.
  std::size_t count_by_times();
  std::size_t count_by_names() const;
  std::size_t count_by_headers() const;
  bool is_clearly_one_gpu() const;
  void assign_and_forward(DeviceRow& row, bool is_after_header);

  DeviceLog& log_;
  std::vector<BufferedRow> buffered_rows_;
  std::vector<double> gaps_seconds_;  // Between buffered rows, if all have timestamps.
  std::size_t stated_count_ = 0;
  std::size_t gpu_count_ = 0;  // 0 until it is decided.
  std::size_t next_gpu_ = 0;
  bool is_after_header_ = false;
  std::optional<double> round_gap_threshold_seconds_;
  std::optional<double> last_unix_time_;
};

}  // namespace hiwater
