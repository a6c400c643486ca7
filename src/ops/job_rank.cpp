#include "ops/job_rank.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "base/if_known.hpp"
#include "base/vocabulary.hpp"
#include "job/folder.hpp"
#include "measure/gpu/observer.hpp"
#include "ops/new_record.hpp"
#include "probe/git/repository.hpp"
#include "probe/host/rank.hpp"

namespace hiwater {

JobRank::JobRank(std::string folder, const Gpus& gpus, const Feedback& feedback)
    : folder_(std::move(folder)),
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
  record_.rank->start_unix_time = unix_seconds();
  announce_rank(folder_, record_);
}

void JobRank::finish(const Result& result) {
  record_.results = {result};
  record_.rank->start_unix_time = result.command->start_unix_time;
  write_rank_file(folder_, record_);
}

}  // namespace hiwater
