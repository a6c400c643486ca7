#include "measure/host/sampler.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/clock.hpp"

namespace hiwater {
namespace {

const Bytes page_size = ::sysconf(_SC_PAGESIZE);

}  // namespace

bool delegates_its_work(std::string_view program_name) {
  constexpr std::array<std::string_view, 11> clients{
      "docker", "docker-compose", "nerdctl", "kubectl", "podman-remote", "systemd-run",
      "sbatch", "srun",           "ssh",     "bazel",   "sccache"};
  return std::find(clients.begin(), clients.end(), program_name) != clients.end();
}

HostSampler::HostSampler(pid_t root, Root counts) : root_(root), root_counts_(counts) {
  if (root_counts_ == Root::counted) members_.push_back({Process(root_)});
}

void HostSampler::admit_newcomers(double seconds) {
  // Now and then we walk anyway, as some containers are shown a made-up last pid.
  if (!births_.any_since_last_call() && seconds < next_walk_seconds_) return;
  next_walk_seconds_ = seconds + 1 + 0.02 * static_cast<double>(members_.size());
  std::set<pid_t> known;
  for (const Member& member : members_) known.insert(member.process.pid());
  for (const pid_t pid : descendants_of(root_)) {
    if (!known.contains(pid)) members_.push_back({Process(pid)});
  }
}

/// Returns the churn: by how much the process can have changed what the tree holds. Faults count,
/// because a fork that rewrites an inherited page takes a new one, and its size does not show it.
Bytes HostSampler::refresh(Member& member) {
  const Bytes held = member.memory ? member.memory->resident.total() : 0;
  // `stat` comes first: once it says that exec has happened, `status` is the new program's.
  const auto state = member.process.state();
  if (!state || state->ended) {
    member.state = state.value_or(ProcessState{});
    member.memory.reset();
    return held;
  }
  const ProcessState before = std::exchange(member.state, *state);
  if (state->name != before.name && delegates_its_work(state->name)) {
    delegating_clients_.insert(state->name);
  }
  if (member.memory && !member.proportional_share && state->faults == before.faults &&
      state->rough_resident_pages == before.rough_resident_pages && state->faults != 0) {
    return 0;
  }
  if (state->only_forked && !member.memory && member.process.pid() != root_) {
    Process parent(state->parent);
    if (member.process.shares_address_space_with(parent)) return 0;
  }
  member.memory = member.process.memory();
  const Bytes holds = member.memory ? member.memory->resident.total() : 0;
  return std::max(std::abs(holds - held), (state->faults - before.faults) * page_size);
}

Bytes HostSampler::read_members(double seconds) {
  Bytes churn = 0;
  std::vector<Sighting> sightings;
  sightings.reserve(members_.size());
  for (Member& member : members_) {
    churn += refresh(member);
    const auto share = std::exchange(member.proportional_share, std::nullopt);
    if (!member.memory) continue;
    sightings.push_back({member.process.pid(), member.state.parent, member.state.name,
                         member.state.only_forked, *member.memory, share});
  }
  std::erase_if(members_, [](const Member& member) { return member.state.threads == 0; });
  ledger_.tick(seconds, sightings);
  return churn;
}

void HostSampler::pass_if_worthwhile(double seconds, Bytes churn) {
  churn_since_pass_ += churn;
  // An idle interpreter still faults in a few pages.
  if (churn > 64 * page_size) last_churn_seconds_ = seconds;
  const Bytes negligible = mib + ledger_.peak() / 200;
  if (churn_since_pass_ < negligible || ledger_.ceiling() < ledger_.peak() + negligible) return;

  // Passes are dear, and the best moment for one is when the tree has come to rest, for as long as
  // the pass will take: that one may overdraw its budget. A busy tree gets 1% of a core.
  const auto bytes_to_walk = static_cast<double>(ledger_.ceiling());
  const double expected_seconds = bytes_to_walk * pass_cpu_seconds_a_byte_;
  const bool within_budget = expected_seconds < (seconds - last_pass_seconds_) * 0.01;
  const bool resting =
      seconds - last_churn_seconds_ > expected_seconds && resting_budget_.allows(seconds);
  if (!within_budget && !resting) return;

  const double cpu_before = thread_cpu_seconds();
  for (Member& member : members_) {
    if (member.memory)
      member.proportional_share = member.process.proportional_share(member.memory->resident);
  }
  // The shares count only together with what changed while they were being read.
  churn_since_pass_ = read_members(seconds);
  const double cost = thread_cpu_seconds() - cpu_before;
  if (!within_budget) resting_budget_.spend(seconds, cost);
  last_pass_seconds_ = seconds;
  pass_cpu_seconds_a_byte_ = cost / bytes_to_walk;
  pass_cpu_seconds_ += cost;
}

bool HostSampler::tick(double seconds) {
  admit_newcomers(seconds);
  ledger_.start_interval();
  const Bytes churn = read_members(seconds);
  pass_if_worthwhile(seconds, churn);
  return churn > 0;
}

void HostSampler::restart(RootMark mark) {
  for (Member& member : members_) {
    if (mark == RootMark::kept || member.process.pid() != root_ || !member.memory) continue;
    member.memory->high_water = member.memory->resident.total();
  }
  ledger_.restart(mark == RootMark::reset ? std::optional(root_) : std::nullopt);
}

std::vector<ProcessShare> HostSampler::living() const {
  std::vector<ProcessShare> alive;
  for (const Member& member : members_) {
    if (!member.memory) continue;
    alive.push_back({member.process.pid(), member.state.name, member.memory->resident.total()});
  }
  return alive;
}

double HostSampler::unreaped_cpu_seconds() const {
  double seconds = 0;
  for (const Member& member : members_) {
    if (member.process.pid() != root_) seconds += member.state.cpu_seconds;
  }
  return seconds;
}

}  // namespace hiwater
