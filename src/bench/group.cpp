// A body lives only while its function is inside `State::run`. So each case's `run` calls the next
// case's function, and the innermost has all the bodies at hand. No thread is needed, which matters
// to a GPU context.

#include "bench/group.hpp"

#include <alloca.h>

#include <algorithm>
#include <cstdint>
#include <exception>

#include "bench/benchmark_body.hpp"

namespace hiwater {
namespace {

/// Every case's variables then fall in the same sets of the L1 cache. Otherwise one body can evict
/// more of its data than the next does, which makes equal work differ by a percent or two.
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
        seats_(cases.size()),
        run_{std::vector<Result>(cases.size()), std::vector<bool>(cases.size())} {}

  GroupRun run() && {
    enter(0);
    return std::move(run_);
  }

 private:
  struct Seat {
    TimedBody* body = nullptr;  // While it is set up, and has not thrown.
    Result timed;
    std::exception_ptr failure;
  };

  void enter(std::size_t index) {
    if (index == cases_.size()) return time_all();
    Seat& seat = seats_[index];
    bool has_gone_on = false;
    const auto sit_down = [&](const Body& body, const Stream* stream, const SamplingPlan& plan) {
      if (has_gone_on)
        std::rethrow_exception(seat.failure);  // The case caught it, and tried again.
      TimedBody timed(body, stream, plan);
      seat.body = &timed;
      has_gone_on = true;
      enter(index + 1);
      seat.body = nullptr;
      if (seat.failure) std::rethrow_exception(seat.failure);
      return std::move(seat.timed);
    };
    run_.results[index] =
        call_at_a_fixed_page_offset([&] { return run_case(cases_[index], settings_, sit_down); });
    if (!has_gone_on) enter(index + 1);
  }

  /// An exception goes back to the `State::run` of the case that threw it.
  void fail(std::size_t index) {
    seats_[index].failure = std::current_exception();
    seats_[index].body = nullptr;
  }

  /// False if no two are left to compare.
  bool take_turns() {
    const auto is_seated = [](const Seat& seat) { return seat.body != nullptr; };
    while (is_seated(seats_.front()) && std::any_of(seats_.begin() + 1, seats_.end(), is_seated)) {
      std::vector<Sampler*> samplers;
      samplers.reserve(seats_.size());
      for (const Seat& seat : seats_)
        samplers.push_back(seat.body ? &seat.body->sampler() : nullptr);
      Turns turns(samplers);
      try {
        turns.take_until_settled(stopping_rule_);
        for (std::size_t index = 1; index < seats_.size(); ++index)
          run_.seems_entangled[index] = turns.seems_entangled(index);
        return true;
      } catch (...) {
        fail(turns.current());
      }
    }
    return false;
  }

  /// With the calls for memory, which must come before any tear-down.
  void time_all() {
    const bool are_sampled = take_turns();
    for (std::size_t index = 0; index < seats_.size(); ++index) {
      Seat& seat = seats_[index];
      if (!seat.body) continue;
      try {
        if (!are_sampled) seat.body->sampler().sample_alone();
        seat.timed = seat.body->result(MemoryPass::wanted);
        seat.body->require_work_on_stream(seat.timed);
      } catch (...) {
        fail(index);
      }
    }
  }

  const std::vector<PlannedCase>& cases_;
  const CaseSettings& settings_;
  const StoppingRule& stopping_rule_;
  std::vector<Seat> seats_;
  GroupRun run_;
};

}  // namespace

GroupRun run_group(const std::vector<PlannedCase>& cases, const CaseSettings& settings,
                   const StoppingRule& stopping_rule) {
  return NestedCases(cases, settings, stopping_rule).run();
}

}  // namespace hiwater
