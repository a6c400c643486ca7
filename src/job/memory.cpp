#include "job/memory.hpp"

#include <algorithm>

namespace hiwater {
namespace {

constexpr std::size_t job_spans = 8 * Timeline::max_points;
constexpr Bytes max_rank_bytes = Bytes{1} << 48U;

}  // namespace

JobCurve::JobCurve(double job_seconds)
    : span_seconds_(std::max(job_seconds, 1e-6) / job_spans), levels_(job_spans) {}

JobCurve JobCurve::of(const std::vector<TimelinePoint>& points, double start, double end,
                      double job_seconds) {
  JobCurve curve(job_seconds);
  const auto span_of = [&](double seconds) {
    return static_cast<std::size_t>(
        std::clamp(seconds / curve.span_seconds_, 0.0, job_spans - 1.0));
  };
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::size_t first = span_of(start + points[i].seconds);
    const std::size_t last = span_of(i + 1 < points.size() ? start + points[i + 1].seconds : end);
    for (std::size_t span = first; span <= std::max(first, last); ++span)
      curve.levels_[span] =
          std::max(curve.levels_[span], std::min(points[i].bytes, max_rank_bytes));
  }
  curve.has_points_ = !points.empty();
  return curve;
}

void JobCurve::add(const JobCurve& other) {
  std::transform(levels_.begin(), levels_.end(), other.levels_.begin(), levels_.begin(),
                 std::plus());
  has_points_ = has_points_ || other.has_points_;
}

void JobCurve::raise_to(const JobCurve& other) {
  for (std::size_t span = 0; span < job_spans; ++span)
    levels_[span] = std::max(levels_[span], other.levels_[span]);
  has_points_ = has_points_ || other.has_points_;
}

std::optional<double> JobCurve::peak() const {
  if (!has_points_) return std::nullopt;
  return static_cast<double>(*std::max_element(levels_.begin(), levels_.end()));
}

std::vector<TimelinePoint> JobCurve::timeline() const {
  Timeline downsampled;
  for (std::size_t span = 0; has_points_ && span < job_spans; ++span)
    downsampled.add({static_cast<double>(span) * span_seconds_, levels_[span]});
  return downsampled.points();
}

NodeMemory::NodeMemory(std::string name, double job_seconds)
    : name_(std::move(name)), job_seconds_(job_seconds), host_(job_seconds) {}

void NodeMemory::Pool::note_rank_peak(int rank, const Metric& peak) {
  if (peak.figure.face_value() <= largest_peak) return;
  largest_rank = rank;
  largest_peak = peak.figure.face_value();
}

JobCurve NodeMemory::DevicePool::curve() const {
  JobCurve both = process_scope;
  both.raise_to(device_scope);
  return both;
}

void NodeMemory::add(const Record& record, double start, double end) {
  ++ranks_;
  if (record.results.empty() || !record.results.front().command) return;
  const Result& result = record.results.front();
  const Rank& rank = *record.rank;
  const JobCurve host =
      JobCurve::of(result.timeline(timeline::host).points, start, end, job_seconds_);
  host_.add(host);
  host_pool_.size = record.machine.memory;
  if (const Metric* peak = find_metric(result.metrics, metric::host_peak);
      peak && peak->figure.is_known()) {
    host_pool_.note_rank_peak(rank.number, *peak);
    if (rank.memory_limit) {
      CgroupPool& pool =
          cgroups_
              .try_emplace(rank.limited_cgroup,
                           CgroupPool{{"host", rank.memory_limit}, JobCurve(job_seconds_)})
              .first->second;
      pool.note_rank_peak(rank.number, *peak);
      pool.curve.add(host);
    }
  }

  for (const DeviceResult& device : result.devices) {
    const Metric* peak = find_metric(device.metrics, metric::gpu_peak);
    if (!peak || !peak->figure.is_known()) continue;
    has_gpu_figures_ = true;
    if (device.timeline.empty()) continue;
    const JobCurve nothing(job_seconds_);
    DevicePool& pool = devices_
                           .try_emplace(device.identity.uuid.empty() ? device.identity.label()
                                                                     : device.identity.uuid,
                                        DevicePool{{device.identity.label()}, nothing, nothing})
                           .first->second;
    if (const auto size = rank.gpu_memory.find(device.identity.uuid); size != rank.gpu_memory.end())
      pool.size = size->second;
    pool.note_rank_peak(rank.number, *peak);
    const JobCurve own = JobCurve::of(device.timeline, start, end, job_seconds_);
    if (peak->scope == scope::process) {
      pool.process_scope.add(own);
    } else {
      pool.device_scope.raise_to(own);
    }
  }
}

JobCurve NodeMemory::gpu() const {
  JobCurve sum =
      JobCurve::of(std::vector<TimelinePoint>(has_gpu_figures_ ? 1 : 0), 0, 0, job_seconds_);
  for (const auto& [uuid, pool] : devices_) sum.add(pool.curve());
  return sum;
}

NodeSummary NodeMemory::summary() const { return {name_, ranks_, host_.peak(), gpu().peak()}; }

std::optional<TightestMemory> NodeMemory::tightest() const {
  std::optional<TightestMemory> found;
  const auto consider = [&](const Pool& pool, std::optional<double> peak) {
    if (!peak || pool.size <= 0) return;
    const TightestMemory own{pool.largest_rank, name_, pool.label, *peak,
                             static_cast<double>(*pool.size)};
    if (!found || own.share() > found->share()) found = own;
  };
  consider(host_pool_, host_.peak());
  for (const auto& [name, pool] : cgroups_) consider(pool, pool.curve.peak());
  for (const auto& [uuid, pool] : devices_) consider(pool, pool.curve().peak());
  return found;
}

}  // namespace hiwater
