#pragma once

#include <optional>
#include <string_view>

#include "record/metrics/catalogue.hpp"

namespace hiwater {

/// Whether higher or lower values of a metric are better, and how certain that is.
struct Preference {
  Direction better = Direction::lower;
  bool is_guessed = false;  ///< The unit and the name are not conclusive.
  bool is_unknown = false;  ///< They give no hint at all, and `better` is a placeholder.
};

/// Infers the direction from the words in the unit, and then in the name. Time or bytes per
/// anything is a cost, and anything per time is a rate. For a metric named "value", `case_name` is
/// used.
Preference preference_for(std::string_view metric, std::string_view unit,
                          std::string_view case_name = {});

/// The value for `Metric::better` when a metric's author states a direction. Nullopt if it is
/// `lower` and would be inferred anyway: a redundant field would change the digest that identifies
/// a record.
std::optional<Direction> direction_to_store(Direction better, std::string_view metric,
                                            std::string_view unit);

}  // namespace hiwater
