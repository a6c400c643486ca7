#pragma once

// Adding up the memory of ranks over a job's time.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace hiwater {

/// Memory in equal spans of a job's time, so that any number of ranks takes the same room.
class JobCurve {
 public:
  explicit JobCurve(double job_seconds);

  /// The highest level in each span. Each point holds until the next, and the last until `end`.
  static JobCurve of(const std::vector<TimelinePoint>& points, double start, double end,
                     double job_seconds);

  void add(const JobCurve& other);
  void raise_to(const JobCurve& other);

  /// Nothing if it has never had a point.
  std::optional<double> peak() const;
  std::vector<TimelinePoint> timeline() const;

 private:
  double span_seconds_;
  std::vector<Bytes> levels_;
  bool has_points_ = false;
};

/// The ranks of one node.
class NodeMemory {
 public:
  NodeMemory(std::string name, double job_seconds);

  /// `start` and `end` are in the job's time.
  void add(const Record& record, double start, double end);

  const JobCurve& host() const { return host_; }
  JobCurve gpu() const;
  NodeSummary summary() const;
  std::optional<TightestMemory> tightest() const;

 private:
  struct Pool {
    std::string label;
    std::optional<Bytes> size;
    int largest_rank = 0;
    double largest_peak = -1;

    void note(int rank, const Metric& peak);
  };
  struct CgroupPool : Pool {
    JobCurve curve;
  };
  struct DevicePool : Pool {
    JobCurve by_processes;  // Each rank's own, so they add up.
    JobCurve as_a_whole;    // Each rank saw the others' too, so the highest counts.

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
