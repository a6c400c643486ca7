#include "trace/gpu/untraced_watch.hpp"

#include <algorithm>

#include "base/system/clock.hpp"
#include "base/text/text.hpp"
#include "probe/host/address_space.hpp"

namespace hiwater {
namespace {

/// No GPU runtime starts this fast.
constexpr double watch_interval_seconds = 0.005;

}  // namespace

UntracedWatch::UntracedWatch(pid_t keeper)
    : keeper_(keeper), ticker_([this](bool) { return tick(); }) {}

std::optional<std::string> UntracedWatch::stop() {
  ticker_.stop();
  return untraced_;
}

bool UntracedWatch::check(Watched& watched) {
  const std::optional<ProcessState> state = watched.process.state();
  if (!state || state->ended) return false;
  const ProcessState before = std::exchange(watched.state, *state);
  const bool is_same_program =
      state->stack_address == before.stack_address && state->name == before.name;
  const bool may_have_loaded = state->faults != before.faults || state->faults == 0;
  if (is_same_program && (watched.has_tracer || !may_have_loaded)) return true;

  const std::vector<Mapping> mappings = mappings_of(watched.process.pid());
  const auto has_loaded = [&](std::initializer_list<std::string_view> libraries) {
    return std::ranges::any_of(mappings, [&](const Mapping& mapping) {
      return starts_with_any(file_name(mapping.name), libraries);
    });
  };
  // The loader maps preloads before any other library, so the tracer cannot still be to come.
  watched.has_tracer =
      has_loaded({"libhiwater_preload", "libhiwater_inject"});  // The stub is mapped first.
  if (!watched.has_tracer && has_loaded({"libOpenCL", "libcuda.so", "libamdhip64"}))
    untraced_ = state->name;
  return true;
}

double UntracedWatch::tick() {
  if (untraced_) return Ticker::forever;
  const double cpu_before = thread_cpu_seconds();
  if (births_.any_since_last_call()) {
    for (const pid_t pid : descendants_of(keeper_)) {
      if (!watched_.contains(pid)) watched_.emplace(pid, Watched{Process(pid)});
    }
  }
  for (auto entry = watched_.begin(); entry != watched_.end();)
    entry = check(entry->second) ? std::next(entry) : watched_.erase(entry);
  // Limits the watch to 5% of a core on a large process tree.
  return std::max(watch_interval_seconds, 20 * (thread_cpu_seconds() - cpu_before));
}

}  // namespace hiwater
