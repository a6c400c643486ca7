#include "ops/run/job_rank.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/if_known.hpp"
#include "base/system/clock.hpp"
#include "base/system/environment.hpp"
#include "base/text/vocabulary.hpp"
#include "job/folder.hpp"
#include "measure/gpu/observer.hpp"
#include "ops/new_record.hpp"
#include "probe/git/repository.hpp"
#include "probe/host/memory_limit.hpp"
#include "probe/host/rank.hpp"

namespace hiwater {

JobRank::JobRank(std::string folder, const Gpus& gpus, std::shared_ptr<SampleSink> log,
                 const Feedback& feedback)
    : folder_(std::move(folder)),
      log_(std::move(log)),
      record_{.started_unix_time = unix_seconds(),
              .machine = describe_machine(gpus),
              .rank = rank_from_launcher()} {
  if (folder_.empty())
    throw Error(fmt::format("{}: the folder's name is empty", vocabulary().job),
                "give one that every node can write to");
  if (!record_.rank) {
    feedback.warn(fmt::format(
        "{}: no launcher has set a rank, so this is a job of one; set RANK and WORLD_SIZE",
        vocabulary().job));
    record_.rank = {.job = "alone", .node = node_name()};
  }
  // Only rank 0 runs git, so that thousands of ranks do not scan a checkout on a shared file
  // system.
  if (record_.rank->number == 0) record_.commit = if_known(Repository().checked_out());
  // Name the machine after the cluster, so that jobs on different nodes share one history.
  if (const auto cluster = environment_variable("SLURM_CLUSTER_NAME");
      cluster && !environment_variable("HIWATER_MACHINE"))
    record_.machine.name = *cluster;
  record_.rank->gpu_memory = memory_sizes_of(gpus);
  if (const auto limit = tightest_cgroup_limit()) {
    record_.rank->memory_limit = limit->bytes;
    record_.rank->limited_cgroup = limit->cgroup;
  }
  record_.rank->start_unix_time = unix_seconds();
  announce_rank(folder_, record_);
}

void JobRank::host(double seconds, Bytes bytes) {
  if (log_) log_->host(seconds, bytes);
  update_peak(seconds, host_, bytes);
}

void JobRank::gpu(double seconds, std::optional<Bytes> bytes) {
  if (log_) log_->gpu(seconds, bytes);
  update_peak(seconds, gpu_, bytes);
}

/// Saves the peaks so far, because a job abort kills hiwater along with the rank. Thousands of
/// ranks share a file system, so a rank writes only when a peak has risen by 5%, and at growing
/// intervals.
void JobRank::update_peak(double seconds, Peak& peak, std::optional<Bytes> bytes) {
  const std::lock_guard lock(mutex_);
  peak.seen = std::max(peak.seen, bytes);
  if (seconds < next_write_seconds_ || peak.seen <= peak.written + peak.written / 20) return;
  next_write_seconds_ = seconds + std::clamp(seconds / 4, 0.25, 10.0);
  Result so_far{.name = "rank", .status = Status::failed};
  for (const auto& [name, metric_peak] :
       {std::pair{metric::host_peak, &host_}, std::pair{metric::gpu_peak, &gpu_}}) {
    if (!metric_peak->seen) continue;
    metric_peak->written = *metric_peak->seen;
    so_far.metrics.push_back(new_metric(
        name, Figure(double(metric_peak->written)).mark_lower_bound("the rank had not ended")));
  }
  record_.results = {so_far};
  try {
    write_rank_file(folder_, record_);
  } catch (const Error&) {  // `finish` will report a lasting error.
  }
}

void JobRank::finish(const Result& result) {
  const std::lock_guard lock(mutex_);
  next_write_seconds_ = INFINITY;
  record_.results = {result};
  record_.rank->start_unix_time = result.command->start_unix_time;
  write_rank_file(folder_, record_);
}

}  // namespace hiwater
