#pragma once

#include <string>
#include <utility>

#include "hiwater/reading.hpp"

namespace hiwater {

/// A figure's marks without their reasons, for where there are millions. Neither means exact.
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

/// A number and how far it can be trusted: it is exact, a bound, or unknown. There is no plain way
/// to the number, so whoever wants it must say which of these will do.
class Figure {
 public:
  Figure() = default;
  Figure(double value) : reading_(value) {}
  Figure(Unavailable why) : reading_(std::move(why)) {}
  Figure(Reading<double> reading) : reading_(std::move(reading)) {}

  /// Notes that the truth may be higher. An empty reason notes nothing, and the first one stays.
  Figure& mark_lower_bound(const std::string& why) { return mark(why_lower_bound_, why); }
  /// Notes that the truth may be lower.
  Figure& mark_upper_bound(const std::string& why) { return mark(why_upper_bound_, why); }

  bool is_known() const { return static_cast<bool>(reading_); }
  const Unavailable& why_unknown() const { return reading_.why(); }
  const std::string& why_lower_bound() const { return why_lower_bound_; }
  const std::string& why_upper_bound() const { return why_upper_bound_; }

  Bounds bounds() const { return {!why_lower_bound_.empty(), !why_upper_bound_.empty()}; }

  /// The truth is this or more.
  Reading<double> at_least() const { return unless(why_upper_bound_); }
  /// The truth is this or less.
  Reading<double> at_most() const { return unless(why_lower_bound_); }
  Reading<double> exact() const { return why_lower_bound_.empty() ? at_least() : at_most(); }

  /// The number, whatever its marks, for those who pass the marks on. Throws if it is unknown.
  double face_value() const { return reading_.value(); }

  /// Another number under the same marks.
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

  Reading<double> unless(const std::string& doubt) const {
    if (!reading_ || doubt.empty()) return reading_;
    return Unavailable{.detail = doubt};
  }

  Reading<double> reading_ = Unavailable{};
  std::string why_lower_bound_;
  std::string why_upper_bound_;
};

}  // namespace hiwater
