// Implements the public `Scope` of hiwater/measure.hpp on top of `OpenScope`.

#include "hiwater/measure.hpp"
#include "measure/scope/open_scope.hpp"

namespace hiwater {

struct [[gnu::visibility("hidden")]] Scope::Open {
  std::unique_ptr<OpenScope> running;
  std::vector<Metric> metrics;  // Once it has stopped.
};

Scope::Scope(ScopeOptions options) : open_(std::make_unique<Open>()) {
  open_->running = std::make_unique<OpenScope>(options.gpu_interval_seconds);
}

Scope::Scope(Measurement& result, ScopeOptions options) : Scope(options) { result_ = &result; }

// NOLINTNEXTLINE(bugprone-exception-escape): only known figures are asked for their value.
Scope::~Scope() { stop(); }

const Measurement& Scope::stop() {
  if (!open_->running) return figures_;
  open_->metrics = OpenScope::close(std::move(open_->running)).metrics;
  const auto bytes = [&](const char* name) {
    return figure(name).map([](double size) { return static_cast<Bytes>(size); });
  };
  figures_ = {.time = figure(metric::time).value(),
              .cpu_time = figure(metric::cpu_time),
              .host_peak = bytes(metric::host_peak),
              .host_growth = bytes(metric::host_growth),
              .gpu_peak = bytes(metric::gpu_peak),
              .gpu_growth = bytes(metric::gpu_growth),
              .gpu_util = figure(metric::gpu_util),
              .gpu_util_peak = figure(metric::gpu_util_peak),
              .gpu_energy = figure(metric::gpu_energy)};
  if (result_) *result_ = figures_;
  return figures_;
}

Reading<double> Scope::figure(std::string_view metric) const {
  if (open_->running) return Unavailable{.detail = "the scope has not stopped"};
  // A `Reading` has no way to say "at least", so such a figure is unknown.
  return figure_in(open_->metrics, metric).at_most();
}

}  // namespace hiwater
