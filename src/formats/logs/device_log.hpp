#pragma once

// Reduces any GPU monitor's log to peak memory, utilisation and energy, per device and in total.

#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

constexpr std::size_t max_log_devices = 1024;

/// One sample of one GPU.
struct DeviceRow {
  std::string device;  ///< Any identifier (index, UUID, bus id). Empty if the log has none.
  std::string name;
  std::optional<double> used_bytes;
  std::optional<double> busy_percent;
  std::optional<double> watts;
  std::optional<double> unix_time;
  bool is_memory_missing = false;  ///< The log has a memory column, but this cell is empty or N/A.
};

/// Groups rows into polling rounds; a round ends when a device appears again. The total peak is the
/// largest sum of used memory within one round, not the sum of the devices' peaks.
class DeviceLog {
 public:
  explicit DeviceLog(std::string vendor) : vendor_(std::move(vendor)) {}

  void add(const DeviceRow& row);
  bool empty() const { return round_.empty(); }

  /// Attaches a warning to the result. Only the first warning is kept.
  void warn(const std::string& warning);

  /// Returns a record with one result called `name`. An incomplete last round is dropped.
  Record finish(const std::string& name) &&;

 private:
  struct Totals {
    std::string device;
    std::string name;
    std::optional<double> peak_bytes;
    std::optional<double> peak_percent;
    double percent_sum = 0;
    double percent_count = 0;
    std::optional<double> joules;
    std::optional<double> last_unix_time;
    bool has_missing_memory = false;
    DeviceRow pending_row;  // The numbers of this device's row in the current round.
    bool is_in_round = false;
    std::int64_t rows = 0;

    void add(const DeviceRow& row);
    void add_utilization(std::optional<double> percent);
    std::vector<Metric> metrics() const;
  };

  std::size_t device_index_of(const DeviceRow& row);
  void end_round();

  std::string vendor_;
  std::vector<std::size_t> round_;  // Indices into `devices_` seen in the current round.
  std::size_t previous_round_size_ = 0;
  double round_count_ = 0;
  std::vector<Totals> devices_;
  Totals total_;
  std::optional<double> started_unix_time_;
  std::string warning_;
};

}  // namespace hiwater
