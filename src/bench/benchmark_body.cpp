#include "bench/benchmark_body.hpp"

#include <algorithm>
#include <cmath>

#include "base/system/freed_memory.hpp"
#include "base/text/text.hpp"
#include "hiwater/measure.hpp"
#include "measure/scope/monitor.hpp"
#include "stats/summary.hpp"

namespace hiwater {
namespace {

// A launch blocks when the driver's queue is full, and the queue of a blocked stream never drains.
constexpr std::uint64_t max_device_batch_calls = 32;

/// Gives `metric` one field of each sample, and their median as its value. If no sample has the
/// field, the metric keeps its reason for being unknown.
template <class Number>
Metric median_metric(const std::vector<Sample>& samples, Metric metric, Number Sample::*field) {
  for (const Sample& sample : samples) {
    if (const std::optional<double> value = sample.*field) metric.samples.push_back(*value);
  }
  if (metric.samples.empty()) return new_metric(metric.name, metric.figure);
  metric.figure = stats::median(metric.samples);
  return metric;
}

Result result_on_host(const SampleSet& collected, const SamplingPlan& plan) {
  Result result{.metrics = {median_metric(collected.samples,
                                          new_metric(metric::time, {}, "", "monotonic clock"),
                                          &Sample::seconds)},
                .sampling = collected.sampling};
  if (plan.with_cpu_time) {
    result.metrics.push_back(median_metric(collected.samples,
                                           new_metric(metric::cpu_time, {}, "", "of all threads"),
                                           &Sample::cpu_seconds));
  }
  return result;
}

std::shared_ptr<Gpu> gpu_at(const std::string& pci_address) {
  const Reading<Gpus>& gpus = ScopeMonitor::of_this_process().gpus();
  for (const auto& gpu : gpus ? gpus.value() : Gpus()) {
    if (is_at_address(*gpu, pci_address)) return gpu;
  }
  return nullptr;
}

Result result_on_device(const SampleSet& collected, const DeviceWorkload& workload,
                        const SamplingPlan& plan) {
  const std::vector<Sample> blocked = samples_where_blocked(collected.samples, true);
  Metric clock = median_metric(
      collected.samples,
      new_metric(metric::gpu_clock, Unavailable{.detail = "no driver reports this device's clock"}),
      &Sample::clock_hertz);
  clock.samples.clear();
  Result result{
      .metrics = {median_metric(
                      samples_where_blocked(collected.samples, false),
                      new_metric(metric::time, {}, "", "from the call until the stream is done"),
                      &Sample::seconds),
                  median_metric(blocked,
                                new_metric(metric::gpu_time, workload.why_no_gpu_time(), "",
                                           "between events on the stream"),
                                &Sample::gpu_seconds),
                  median_metric(blocked,
                                new_metric(metric::launch_time, {}, "", "until the call returns"),
                                &Sample::launch_seconds),
                  clock},
      .sampling = collected.sampling};
  if (!result.figure(metric::gpu_time).is_known())
    result.warnings.emplace_back("no device time", workload.why_no_gpu_time().detail);
  if (workload.body_waits_for_stream()) {
    result.warnings.emplace_back(
        "the body waits for its stream, so the device time includes launch gaps");
  } else if (!plan.device_time_of_every_call && blocked.size() == collected.samples.size()) {
    result.warnings.emplace_back(
        blocked.front().stream_blocked
            ? "too few samples: the time is that of launching and then running"
            : "too few samples: the device time includes launch gaps");
  }
  if (collected.always_throttled) {
    result.warnings.emplace_back(
        "the device was throttled all along, and the figures are from throttled samples");
  } else if (collected.sampling.throttled > 0) {
    result.warnings.emplace_back(counted(collected.sampling.throttled, "throttled sample") +
                                 " set aside");
  }
  if (collected.never_levelled_off)
    result.warnings.emplace_back("the device was still speeding up when the warm-up ended");
  return result;
}

void add_memory_growth(Result& result, const Body& body, DeviceTimer* timer) {
  if (body.prepare.repeat) body.prepare(1);
  return_freed_memory();
  const Measurement figures = [&] {
    Scope scope(ScopeOptions{0.001});
    body.call(1);
    if (timer) timer->finish();
    return scope.stop();
  }();
  const auto growth = [](const char* name, const Reading<Bytes>& bytes) {
    return new_metric(name, bytes.map([](Bytes size) { return static_cast<double>(size); }), "",
                      bytes ? "one untimed call" : "");
  };
  result.metrics.push_back(growth(metric::host_growth, figures.host_growth));
  result.metrics.push_back(growth(metric::gpu_growth, figures.gpu_growth));
}

SamplingPlan plan_adjusted_for(const Body& body, const Stream* stream, SamplingPlan plan) {
  plan.on_device = stream != nullptr;
  if (stream) plan.max_batch_calls = std::min(plan.max_batch_calls, max_device_batch_calls);
  if (!body.can_be_batched()) plan.max_batch_calls = 1;
  return plan;
}

}  // namespace

TimedBody::TimedBody(const Body& body, const Stream* stream, const SamplingPlan& plan)
    : body_(body),
      timer_(stream ? make_device_timer(*stream) : nullptr),
      sampler_(new_workload(plan), plan_adjusted_for(body, stream, plan)) {}

Workload& TimedBody::new_workload(const SamplingPlan& plan) {
  if (!timer_) return on_host_.emplace(body_, plan.with_cpu_time);
  return on_device_.emplace(body_, *timer_, gpu_at(timer_->pci_address()),
                            plan.device_time_of_every_call);
}

Result TimedBody::result(MemoryMeasurement memory) {
  const SampleSet collected = sampler_.finish();
  Result result = on_device_ ? result_on_device(collected, *on_device_, sampler_.plan())
                             : result_on_host(collected, sampler_.plan());
  on_host_.reset();  // Frees the cache-flush buffer.
  // The cache mode is a parameter, so that hot and cold results are never compared.
  if (timer_ || body_.cache == Cache::cold)
    result.params["cache"] = body_.cache == Cache::cold ? "cold" : "hot";
  if (memory == MemoryMeasurement::wanted) add_memory_growth(result, body_, timer_.get());
  return result;
}

/// No API lists the work queued on a stream. But a full batch of any real work takes measurably
/// longer than an empty batch, which has only the start and end events.
void TimedBody::require_work_on_stream(const Result& timed) {
  constexpr double clearly_work_seconds = 20e-6;
  constexpr double min_work_seconds_per_call = 0.15e-6;
  constexpr int tries = 5;
  const Metric* gpu_time = find_metric(timed.metrics, metric::gpu_time);
  if (!gpu_time || gpu_time->samples.empty() ||
      std::ranges::min(gpu_time->samples) > clearly_work_seconds)
    return;
  // A body that allocates device memory has done some work, and more calls might exhaust the
  // device.
  if (const Figure& growth = timed.figure(metric::gpu_growth);
      growth.is_known() && growth.face_value() > 0)
    return;
  const auto fastest_batch_seconds = [&](std::uint64_t calls) {
    double fastest = INFINITY;
    for (int attempt = 0; attempt < tries; ++attempt) {
      timer_->block_stream(0.1);
      timer_->mark_start();
      for (std::uint64_t call = 0; call < calls; ++call) {
        if (body_.prepare.repeat) body_.prepare(1);
        body_.call(1);
      }
      timer_->mark_end();
      timer_->finish();
      fastest = std::min(fastest, timer_->elapsed_seconds().value());
    }
    return fastest;
  };
  if (fastest_batch_seconds(max_device_batch_calls) - fastest_batch_seconds(0) <
      max_device_batch_calls * min_work_seconds_per_call)
    throw Error("its stream got no work: a launch failed, or the work went to another stream");
}

Result benchmark_body(const Body& body, const Stream* stream, const SamplingPlan& plan,
                      MemoryMeasurement memory) {
  TimedBody timed(body, stream, plan);
  timed.sampler().sample_alone();
  return timed.result(memory);
}

}  // namespace hiwater
