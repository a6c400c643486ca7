#pragma once

// Sums the memory timelines of a job's ranks, by node, cgroup and device.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// Memory over a job's duration in a fixed number of equal spans, so that curves can be summed in
/// constant space.
class JobCurve {
 public:
  explicit JobCurve(double job_seconds);

  /// The highest level in each span. Each point holds until the next, and the last until `end`.
  static JobCurve of(const std::vector<TimelinePoint>& points, double start, double end,
                     double job_seconds);

  void add(const JobCurve& other);
  /// Keeps the higher of the two levels in each span.
  void raise_to(const JobCurve& other);

  /// Empty if no timeline point was ever added.
  std::optional<double> peak() const;
  std::vector<TimelinePoint> timeline() const;

 private:
  double span_seconds_;
  std::vector<Bytes> levels_;
  bool has_points_ = false;
};

/// The host and GPU memory of the ranks on one node.
class NodeMemory {
 public:
  NodeMemory(std::string name, double job_seconds);

  /// `start` and `end` are in seconds since the job's start.
  void add(const Record& record, double start, double end);

  const JobCurve& host() const { return host_; }
  JobCurve gpu() const;
  NodeSummary summary() const;
  /// The node's RAM, cgroup or device whose peak came closest to its capacity.
  std::optional<TightestMemory> tightest() const;

 private:
  /// Memory of a limited size that ranks share, and the rank that used most of it.
  struct Pool {
    std::string label;
    std::optional<Bytes> size;
    int largest_rank = 0;
    double largest_peak = -1;

    void note_rank_peak(int rank, const Metric& peak);
  };
  struct CgroupPool : Pool {
    JobCurve curve;
  };
  struct DevicePool : Pool {
    JobCurve process_scope;  // From ranks measured in process scope. These are summed.
    JobCurve device_scope;   // From ranks that measured the whole device. The maximum is taken.

    JobCurve curve() const;
  };

  std::string name_;
  double job_seconds_;
  int ranks_ = 0;
  JobCurve host_;
  Pool host_pool_{"host"};
  std::map<std::string, CgroupPool> cgroups_;
  std::map<std::string, DevicePool> devices_;
  bool has_gpu_figures_ = false;
};

}  // namespace hiwater
