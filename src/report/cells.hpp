#pragma once

// Formats measured values for table cells.

#include <optional>
#include <string>

#include "base/text/units.hpp"
#include "hiwater/reading.hpp"
#include "record/metrics/metric.hpp"

namespace hiwater {

/// Shown for an unknown value, since a cell has no room for the reason.
constexpr const char* no_figure = "–";

template <class Number>
std::string figure_or_dash(const Reading<Number>& reading, std::string_view unit) {
  return reading ? format_quantity(static_cast<double>(reading.value()), unit) : no_figure;
}

/// The value, after "≥" if it is a lower bound or "≤" if an upper bound.
inline std::string figure_or_dash(const Figure& figure, std::string_view unit) {
  if (!figure.is_known()) return no_figure;
  const char* mark = !figure.at_most() ? "≥ " : !figure.at_least() ? "≤ " : "";
  return mark + format_quantity(figure.face_value(), unit);
}

inline std::string figure_with_bound_sign(const Metric& metric) {
  return figure_or_dash(metric.figure, metric.unit);
}

template <class Number>
std::string figure_or_dash(const std::optional<Number>& number, std::string_view unit) {
  return number ? format_quantity(static_cast<double>(*number), unit) : no_figure;
}

}  // namespace hiwater
