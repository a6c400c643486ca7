#include "record/metrics/repeats.hpp"

#include "stats/summary.hpp"

namespace hiwater {

void Repeats::add(const Metric& run) {
  const Figure& figure = run.figure;
  if (!figure.is_known()) {
    if (!first_unavailable_) first_unavailable_ = figure.why_unknown();
    return;
  }
  runs_.push_back(figure.face_value());
  samples_.insert(samples_.end(), run.samples.begin(), run.samples.end());
  if (run.samples.empty()) samples_.push_back(figure.face_value());
  was_sampled_ = was_sampled_ || !run.samples.empty();
  if (why_lower_bound_.empty()) why_lower_bound_ = figure.why_lower_bound();
  if (why_upper_bound_.empty()) why_upper_bound_ = figure.why_upper_bound();
}

// Keeps the vectors' capacity, since loading a history clears a `Repeats` for every point.
void Repeats::clear() {
  runs_.clear();
  samples_.clear();
  was_sampled_ = false;
  why_lower_bound_.clear();
  why_upper_bound_.clear();
  first_unavailable_.reset();
}

Figure Repeats::figure() const {
  if (runs_.empty()) return first_unavailable_.value_or(Unavailable{});
  Figure pooled = runs_.size() == 1 ? runs_.front() : stats::median(samples_);
  if (first_unavailable_)
    pooled.mark_lower_bound("some runs have no figure: " + first_unavailable_->detail);
  pooled.mark_lower_bound(why_lower_bound_).mark_upper_bound(why_upper_bound_);
  return pooled;
}

Metric Repeats::applied_to(Metric metric) const {
  metric.figure = figure();
  metric.samples = samples_;
  if (runs_.size() > 1) metric.statistics.clear();
  return metric;
}

}  // namespace hiwater
