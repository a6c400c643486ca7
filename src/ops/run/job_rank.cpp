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
  // Thousands of ranks must not all walk one checkout on a shared file system.
  if (record_.rank->number == 0) record_.commit = if_known(Repository().checked_out());
  // A job gets other nodes each time, but should go on in one history.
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
  keep(seconds, host_, bytes);
}

void JobRank::gpu(double seconds, std::optional<Bytes> bytes) {
  if (log_) log_->gpu(seconds, bytes);
  keep(seconds, gpu_, bytes);
}

/// An abort kills every rank outright, and us with it. Thousands share a file system, so a rank
/// writes only when a peak has risen by a twentieth, and ever more seldom.
void JobRank::keep(double seconds, Peak& peak, std::optional<Bytes> bytes) {
  const std::lock_guard lock(mutex_);
  peak.seen = std::max(peak.seen, bytes);
  if (seconds < next_write_seconds_ || peak.seen <= peak.written + peak.written / 20) return;
  next_write_seconds_ = seconds + std::clamp(seconds / 4, 0.25, 10.0);
  Result so_far{.name = "rank", .status = Status::failed};
  for (const auto& [name, own] :
       {std::pair{metric::host_peak, &host_}, std::pair{metric::gpu_peak, &gpu_}}) {
    if (!own->seen) continue;
    own->written = *own->seen;
    so_far.metrics.push_back(
        new_metric(name, Figure(double(own->written)).mark_lower_bound("the rank had not ended")));
  }
  record_.results = {so_far};
  try {
    write_rank_file(folder_, record_);
  } catch (const Error&) {  // The last write will say so.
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
