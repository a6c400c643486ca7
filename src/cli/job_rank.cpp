#include "cli/job_rank.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "cli/args/output.hpp"
#include "cli/new_record.hpp"
#include "job/folder.hpp"
#include "measure/gpu/observer.hpp"
#include "probe/git/repository.hpp"
#include "probe/host/machine.hpp"
#include "probe/host/rank.hpp"

namespace hiwater {

JobRank::JobRank(const Arguments& arguments, const Gpus& gpus)
    : folder_(*arguments.text("job")),
      record_{.started_unix_time = unix_seconds(),
              .machine = describe_host(),
              .rank = rank_from_launcher()} {
  if (folder_.empty())
    throw Error("--job: the folder's name is empty", "give one that every node can write to");
  for (const char* option : {"runs", "warmup", "save"}) {
    if (arguments.has(option))
      throw Error(fmt::format("--{} cannot go with --job", option),
                  "launch the job once for each run, and then `hiwater import` its folder");
  }
  if (!record_.rank) {
    warn("--job: no launcher has set a rank, so this is a job of one; set RANK and WORLD_SIZE");
    record_.rank = {.job = "alone", .node = node_name()};
  }
  // Thousands of ranks must not all walk one checkout on a shared file system.
  if (record_.rank->number == 0) record_.commit = current_commit();
  // A job gets other nodes each time, but should go on in one history.
  if (const auto cluster = environment_variable("SLURM_CLUSTER_NAME");
      cluster && !environment_variable("HIWATER_MACHINE"))
    record_.machine.name = *cluster;
  add_gpus(record_.machine, gpus);
  record_.rank->gpu_memory = memory_sizes_of(gpus);
  record_.rank->start_unix_time = unix_seconds();
  announce_rank(folder_, record_);
}

bool JobRank::finish(const Result& result) {
  record_.results = {result};
  record_.rank->start_unix_time = result.command->start_unix_time;
  try {
    write_rank_file(folder_, record_);
    return true;
  } catch (const Error& error) {
    tell(error);
    return false;
  }
}

}  // namespace hiwater
