#include "bench/turns.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater {
namespace {

// A verdict can come well before a ratio that repeats does.
constexpr double least_turns_seconds = 0.1;
constexpr std::size_t ample_rounds = 20;
constexpr double ample_turns_seconds = 1;

// A longer call spends little of its time on refilling the caches.
constexpr double longest_primed_seconds = 0.005;

/// As in a case's own figures, a held sample gives the device's time, and another the host's.
Result figures_of(const std::vector<Sample>& samples) {
  Result result;
  if (samples.empty()) return result;
  if (const Sample free = samples_where_held(samples, false).front(); !free.held)
    result.metrics.push_back(new_metric(metric::time, free.seconds));
  if (const auto seconds = samples_where_held(samples, true).front().gpu_seconds)
    result.metrics.push_back(new_metric(metric::gpu_time, *seconds));
  return result;
}

}  // namespace

Turns::Turns(std::vector<Sampler*> samplers, unsigned seed)
    : samplers_(std::move(samplers)), quickest_(samplers_.size(), INFINITY), random_(seed) {
  for (std::size_t index = 0; index < samplers_.size(); ++index) {
    if (!samplers_[index]) continue;
    order_.push_back(index);
    fixed_batch_ = std::min(fixed_batch_, samplers_[index]->fixed_batch());
    if (samplers_[index]->plan().on_device) passes_ = 2;  // Every other sample is held.
    primes_ = primes_ &&
              samplers_[index]->quickest_in_warmup().value_or(INFINITY) < longest_primed_seconds;
  }
  // Twice, since a later one may lengthen the first one's.
  for (std::size_t step = 0; step < 2 * order_.size(); ++step)
    samplers_[order_[step % order_.size()]]->share_batch_with(*samplers_[order_.front()]);
}

std::vector<Result> Turns::take_round() {
  std::vector<std::vector<Sample>> samples(samplers_.size());
  Priming priming = Priming::none;
  if (primes_) priming = random_() % 2 == 0 ? Priming::usual : Priming::one_call_more;
  for (int pass = 0; pass < passes_; ++pass) {
    std::shuffle(order_.begin(), order_.end(), random_);
    for (const std::size_t index : order_) {
      const auto sample = samplers_[current_ = index]->take_turn(fixed_batch_, priming);
      if (!sample) continue;
      samples[index].push_back(*sample);
      quickest_[index] = std::min(quickest_[index], sample->seconds);
    }
  }
  std::vector<Result> round(samples.size());
  std::transform(samples.begin(), samples.end(), round.begin(), figures_of);
  return round;
}

void Turns::take_until_settled(const StoppingRule& stopping_rule) {
  if (order_.empty()) return;
  const Sampler& any = *samplers_[order_.front()];
  const double began = any.now();
  double limit_seconds = 0;
  for (const std::size_t index : order_) limit_seconds += samplers_[index]->seconds_left();

  const auto reason_to_stop = [&](std::size_t rounds) -> const char* {
    if (any.plan().iterations) {
      const auto is_done = [&](std::size_t index) { return samplers_[index]->has_reached_count(); };
      return std::all_of(order_.begin(), order_.end(), is_done) ? stopped::count : nullptr;
    }
    const double seconds = any.now() - began;
    const bool is_late = seconds >= limit_seconds;
    double timed = seconds;
    for (const std::size_t index : order_) timed -= samplers_[index]->untimed_seconds();
    const bool is_early =
        timed < (rounds < ample_rounds ? ample_turns_seconds : least_turns_seconds);
    if ((is_late || !is_early) && stopping_rule.is_settled()) return stopped::settled;
    return is_late ? stopped::time_limit : nullptr;
  };
  const char* reason = nullptr;
  for (std::size_t rounds = 1; !reason; ++rounds) {
    stopping_rule.add(take_round());
    reason = reason_to_stop(rounds);
  }
  for (const std::size_t index : order_) samplers_[index]->stop(reason);
}

bool Turns::seems_entangled(std::size_t index) const {
  if (!samplers_.front() || !samplers_[index]) return false;
  const auto first_alone = samplers_.front()->quickest_in_warmup();
  const auto own_alone = samplers_[index]->quickest_in_warmup();
  const auto factor = [](double a, double b) { return std::max(a / b, b / a); };
  return first_alone && own_alone && factor(*first_alone, *own_alone) > 1.5 &&
         factor(quickest_.front(), quickest_[index]) <
             std::pow(factor(*first_alone, *own_alone), 0.3);
}

}  // namespace hiwater
