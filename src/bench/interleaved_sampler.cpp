#include "bench/interleaved_sampler.hpp"
#include "stats/round_limits.hpp"

#include <algorithm>
#include <cmath>

namespace hiwater {
namespace {

// A slower call needs no priming, since it spends little of its time refilling the caches.
constexpr double max_primed_call_seconds = 0.005;

/// One workload's metrics for one round. As in a case's final result, `gpu_time` comes from a
/// sample with the stream blocked, and `time` from a sample without.
Result result_of_round(const std::vector<Sample>& samples) {
  Result result;
  if (samples.empty()) return result;
  if (const Sample unblocked = samples_where_blocked(samples, false).front();
      !unblocked.stream_blocked)
    result.metrics.push_back(new_metric(metric::time, unblocked.seconds));
  if (const auto seconds = samples_where_blocked(samples, true).front().gpu_seconds)
    result.metrics.push_back(new_metric(metric::gpu_time, *seconds));
  return result;
}

}  // namespace

InterleavedSampler::InterleavedSampler(std::vector<Sampler*> samplers, unsigned seed)
    : samplers_(std::move(samplers)), fastest_seconds_(samplers_.size(), INFINITY), random_(seed) {
  for (std::size_t index = 0; index < samplers_.size(); ++index) {
    if (!samplers_[index]) continue;
    order_.push_back(index);
    fixed_batch_ = std::min(fixed_batch_, samplers_[index]->fixed_batch());
    if (samplers_[index]->plan().on_device)
      samples_per_round_ = 2;  // Every other sample blocks the stream.
    uses_priming_ = uses_priming_ && samplers_[index]->fastest_warmup_seconds().value_or(INFINITY) <
                                         max_primed_call_seconds;
  }
  // Loops twice, since a later sampler may enlarge the batch of the first.
  for (std::size_t step = 0; step < 2 * order_.size(); ++step)
    samplers_[order_[step % order_.size()]]->share_batch_with(*samplers_[order_.front()]);
}

std::vector<Result> InterleavedSampler::take_round() {
  std::vector<std::vector<Sample>> samples(samplers_.size());
  Priming priming = Priming::none;
  if (uses_priming_) priming = random_() % 2 == 0 ? Priming::usual : Priming::one_call_more;
  for (int repeat = 0; repeat < samples_per_round_; ++repeat) {
    std::shuffle(order_.begin(), order_.end(), random_);
    for (const std::size_t index : order_) {
      const auto sample = samplers_[current_ = index]->take_turn(fixed_batch_, priming);
      if (!sample) continue;
      samples[index].push_back(*sample);
      fastest_seconds_[index] = std::min(fastest_seconds_[index], sample->seconds);
    }
  }
  std::vector<Result> round(samples.size());
  std::transform(samples.begin(), samples.end(), round.begin(), result_of_round);
  return round;
}

void InterleavedSampler::take_until_settled(const StoppingRule& stopping_rule) {
  if (order_.empty()) return;
  const Sampler& first = *samplers_[order_.front()];
  const double start = first.now();
  stats::RoundLimits limits{.early_rounds = 20, .min_seconds = 0.1, .early_seconds = 1};
  for (const std::size_t index : order_)
    limits.time_limit_seconds += samplers_[index]->seconds_left();

  const auto reason_to_stop = [&](std::size_t rounds) -> const char* {
    if (first.plan().iterations) {
      const auto is_done = [&](std::size_t index) { return samplers_[index]->has_reached_count(); };
      return std::all_of(order_.begin(), order_.end(), is_done) ? stopped::count : nullptr;
    }
    const double seconds = first.now() - start;
    const bool is_out_of_time = limits.is_out_of_time(rounds, seconds);
    double timed_seconds = seconds;
    for (const std::size_t index : order_) timed_seconds -= samplers_[index]->priming_seconds();
    if ((is_out_of_time || limits.may_end_early(rounds, timed_seconds)) &&
        stopping_rule.is_settled())
      return stopped::settled;
    return is_out_of_time ? stopped::time_limit : nullptr;
  };
  const char* reason = nullptr;
  for (std::size_t rounds = 1; !reason; ++rounds) {
    stopping_rule.add(take_round());
    reason = reason_to_stop(rounds);
  }
  for (const std::size_t index : order_) samplers_[index]->stop(reason);
}

bool InterleavedSampler::setups_may_interfere(std::size_t index) const {
  if (!samplers_.front() || !samplers_[index]) return false;
  const auto first_warmup_seconds = samplers_.front()->fastest_warmup_seconds();
  const auto other_warmup_seconds = samplers_[index]->fastest_warmup_seconds();
  const auto symmetric_ratio = [](double a, double b) { return std::max(a / b, b / a); };
  return first_warmup_seconds && other_warmup_seconds &&
         symmetric_ratio(*first_warmup_seconds, *other_warmup_seconds) > 1.5 &&
         symmetric_ratio(fastest_seconds_.front(), fastest_seconds_[index]) <
             std::pow(symmetric_ratio(*first_warmup_seconds, *other_warmup_seconds), 0.3);
}

}  // namespace hiwater
