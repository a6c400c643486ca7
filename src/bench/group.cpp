// Interleaving needs all bodies at once, but a body exists only while its case's function is inside
// `State::run`. So the calls nest: each case's `run` calls the next case's function, and the
// innermost call times all the bodies. This needs no threads, which matters because a GPU context
// is current on one thread.

#include "bench/group.hpp"

#include <alloca.h>

#include <algorithm>
#include <cstdint>
#include <exception>

#include "bench/benchmark_body.hpp"

namespace hiwater {
namespace {

/// Pads the stack, so that every case's local variables map to the same sets of the L1 cache.
/// Otherwise one body can suffer more conflict misses than another, and equal work differs by a
/// percent or two.
template <class Function>
[[gnu::noinline]] Result call_at_a_fixed_page_offset(const Function& function) {
  constexpr std::size_t page = 4096;
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  keep(alloca(page + frame % page));  // Never 0 bytes, which is undefined.
  return function();
}

class NestedCases {
 public:
  NestedCases(const std::vector<PlannedCase>& cases, const CaseSettings& settings,
              const StoppingRule& stopping_rule)
      : cases_(cases),
        settings_(settings),
        stopping_rule_(stopping_rule),
        slots_(cases.size()),
        run_{std::vector<Result>(cases.size()), std::vector<bool>(cases.size())} {}

  GroupRun run() && {
    run_from(0);
    return std::move(run_);
  }

 private:
  struct Slot {
    TimedBody* body = nullptr;  // Null unless the case is set up and has not thrown.
    Result timed;
    std::exception_ptr failure;
  };

  /// Runs the function of case `index`, and from inside its `State::run` all later cases.
  void run_from(std::size_t index) {
    if (index == cases_.size()) return time_all();
    Slot& slot = slots_[index];
    bool ran_later_cases = false;
    const auto on_run = [&](const Body& body, const Stream* stream, const SamplingPlan& plan) {
      // The case caught the exception from its first `run`, and called `run` again.
      if (ran_later_cases) std::rethrow_exception(slot.failure);
      TimedBody timed(body, stream, plan);
      slot.body = &timed;
      ran_later_cases = true;
      run_from(index + 1);
      slot.body = nullptr;
      if (slot.failure) std::rethrow_exception(slot.failure);
      return std::move(slot.timed);
    };
    run_.results[index] =
        call_at_a_fixed_page_offset([&] { return run_case(cases_[index], settings_, on_run); });
    if (!ran_later_cases) run_from(index + 1);
  }

  /// Stores the current exception, to be rethrown from the `State::run` of the case that threw it.
  void record_failure(std::size_t index) {
    slots_[index].failure = std::current_exception();
    slots_[index].body = nullptr;
  }

  /// Starts over without any case that throws. Returns false if the baseline is gone, or alone.
  bool sample_interleaved() {
    const auto is_active = [](const Slot& slot) { return slot.body != nullptr; };
    while (is_active(slots_.front()) && std::any_of(slots_.begin() + 1, slots_.end(), is_active)) {
      std::vector<Sampler*> samplers;
      samplers.reserve(slots_.size());
      for (const Slot& slot : slots_)
        samplers.push_back(slot.body ? &slot.body->sampler() : nullptr);
      InterleavedSampler interleaved(samplers);
      try {
        interleaved.take_until_settled(stopping_rule_);
        for (std::size_t index = 1; index < slots_.size(); ++index)
          run_.setups_may_interfere[index] = interleaved.setups_may_interfere(index);
        return true;
      } catch (...) {
        record_failure(interleaved.current());
      }
    }
    return false;
  }

  /// Also measures memory, which must happen before any case is torn down.
  void time_all() {
    const bool were_interleaved = sample_interleaved();
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      Slot& slot = slots_[index];
      if (!slot.body) continue;
      try {
        if (!were_interleaved) slot.body->sampler().sample_alone();
        slot.timed = slot.body->result(MemoryMeasurement::wanted);
        slot.body->require_work_on_stream(slot.timed);
      } catch (...) {
        record_failure(index);
      }
    }
  }

  const std::vector<PlannedCase>& cases_;
  const CaseSettings& settings_;
  const StoppingRule& stopping_rule_;
  std::vector<Slot> slots_;
  GroupRun run_;
};

}  // namespace

GroupRun run_group(const std::vector<PlannedCase>& cases, const CaseSettings& settings,
                   const StoppingRule& stopping_rule) {
  return NestedCases(cases, settings, stopping_rule).run();
}

}  // namespace hiwater
