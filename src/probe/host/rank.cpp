#include "probe/host/rank.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <array>

#include "base/hash/digest.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

struct LauncherVariables {
  const char* present;  // Set only under this launcher.
  const char* rank;
  const char* counts;  // Space-separated. The first that is set gives the number of ranks.
  const char* job;     // Space-separated. Together they identify the job on every rank.
};

// The innermost first: srun may start mpirun, and either may start torchrun.
constexpr std::array<LauncherVariables, 6> launchers{{
    {"TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE",
     "TORCHELASTIC_RUN_ID MASTER_ADDR MASTER_PORT SLURM_JOB_ID"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "PMIX_NAMESPACE OMPI_MCA_ess_base_jobid SLURM_JOB_ID"},
    {"PMI_RANK", "PMI_RANK", "PMI_SIZE", "SLURM_JOB_ID PBS_JOBID"},
    {"LOCAL_RANK", "RANK", "WORLD_SIZE", "MASTER_ADDR MASTER_PORT SLURM_JOB_ID"},
    {"SLURM_PROCID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS SLURM_NTASKS SLURM_NPROCS",
     "SLURM_JOB_ID SLURM_STEP_ID SLURM_RESTART_COUNT"},
    {"RANK", "RANK", "WORLD_SIZE", "MASTER_ADDR MASTER_PORT"},  // Set by hand.
}};

std::optional<Rank> rank_from_variables(const LauncherVariables& launcher) {
  const auto number = environment_variable(launcher.rank);
  if (!number || !environment_variable(launcher.present)) return std::nullopt;
  // A batch script has the variables of rank 0, though no srun has started any rank.
  const bool is_batch_script = launcher.rank == std::string_view("SLURM_PROCID") && number == "0" &&
                               environment_variable("SLURM_JOB_ID") &&
                               !environment_variable("SLURM_STEP_ID") &&
                               !environment_variable("SLURM_STEP_NUM_TASKS");
  if (is_batch_script) return std::nullopt;
  std::optional<std::string> count;
  for (const std::string_view name : words(launcher.counts)) {
    if (!count) count = environment_variable(std::string(name).c_str());
  }
  Rank rank{.number = to_number<int>(*number).value_or(-1),
            .count = to_number<int>(count.value_or("")).value_or(0),
            .node = node_name()};
  if (rank.number < 0 || rank.number >= rank.count) {
    throw Error(fmt::format("{}: {} is '{}', and {} is '{}'", vocabulary().job, launcher.rank,
                            *number, words(launcher.counts).back(), count.value_or("")),
                "a rank is a number from 0 to below the count of ranks");
  }
  std::string job_identity = *count;
  for (const std::string_view name : words(launcher.job))
    job_identity += " " + environment_variable(std::string(name).c_str()).value_or("");
  rank.job = digest_of(job_identity).substr(0, 12);
  return rank;
}

}  // namespace

std::optional<Rank> rank_from_launcher() {
  for (const LauncherVariables& launcher : launchers) {
    if (auto rank = rank_from_variables(launcher)) return rank;
  }
  return std::nullopt;
}

std::string node_name() {
  utsname system{};
  ::uname(&system);
  return environment_variable("SLURMD_NODENAME").value_or(system.nodename);
}

}  // namespace hiwater
