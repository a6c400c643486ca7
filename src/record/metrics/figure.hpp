#pragma once

// A `Figure` is a measured number together with how far it can be trusted. It is exact, a lower
// bound (the true value may be higher), an upper bound (the true value may be lower), marked as
// both (no bound holds), or unknown. Every state but exact carries a reason for the user. A mark is
// never removed, so it reaches every limit, verdict and export.
//
// There is no implicit conversion to a number. A caller asks for the guarantee that it needs, and
// gets either the number or the reason why that guarantee does not hold. For example, take a peak
// of 4.7 GiB that is marked as a lower bound, because a process could not be read:
//
//     at_least()    4.7 GiB        so a limit of 4 GiB is certainly exceeded
//     at_most()     unavailable    so a limit of 5 GiB cannot be confirmed
//     exact()       unavailable
//     face_value()  4.7 GiB        only for code that passes the marks on, as in "≥ 4.7 GiB"

#include <string>
#include <utility>

#include "hiwater/reading.hpp"

namespace hiwater {

/// A figure's marks without their reasons, small enough to keep millions. Both false means exact.
struct Bounds {
  bool is_lower = false;
  bool is_upper = false;

  Bounds& operator|=(Bounds other) {
    is_lower = is_lower || other.is_lower;
    is_upper = is_upper || other.is_upper;
    return *this;
  }
};

inline const char* name_of(Bounds bounds) {
  if (bounds.is_lower) return bounds.is_upper ? "both" : "lower";
  return bounds.is_upper ? "upper" : "";
}

class Figure {
 public:
  Figure() = default;
  Figure(double value) : reading_(value) {}
  Figure(Unavailable why) : reading_(std::move(why)) {}
  Figure(Reading<double> reading) : reading_(std::move(reading)) {}

  /// Records that the true value may be higher. An empty reason is ignored, and the first is kept.
  Figure& mark_lower_bound(const std::string& why) { return mark(why_lower_bound_, why); }
  /// Records that the true value may be lower.
  Figure& mark_upper_bound(const std::string& why) { return mark(why_upper_bound_, why); }

  bool is_known() const { return static_cast<bool>(reading_); }
  const Unavailable& why_unknown() const { return reading_.why(); }
  const std::string& why_lower_bound() const { return why_lower_bound_; }
  const std::string& why_upper_bound() const { return why_upper_bound_; }

  Bounds bounds() const { return {!why_lower_bound_.empty(), !why_upper_bound_.empty()}; }

  /// The number, if the true value is known to be at least that.
  Reading<double> at_least() const { return unless(why_upper_bound_); }
  /// The number, if the true value is known to be at most that.
  Reading<double> at_most() const { return unless(why_lower_bound_); }
  Reading<double> exact() const { return why_lower_bound_.empty() ? at_least() : at_most(); }

  /// The number regardless of marks, for callers that pass the marks on. Throws if it is unknown.
  double face_value() const { return reading_.value(); }

  /// A copy with another number and the same marks.
  Figure with_value(double value) const {
    Figure other = *this;
    other.reading_ = value;
    return other;
  }

 private:
  Figure& mark(std::string& reason, const std::string& why) {
    if (reason.empty()) reason = why;
    return *this;
  }

  Reading<double> unless(const std::string& caveat) const {
    if (!reading_ || caveat.empty()) return reading_;
    return Unavailable{.detail = caveat};
  }

  Reading<double> reading_ = Unavailable{};
  std::string why_lower_bound_;
  std::string why_upper_bound_;
};

}  // namespace hiwater
