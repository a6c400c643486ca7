#pragma once

#include <optional>
#include <string_view>

#include "record/metrics/catalogue.hpp"

namespace hiwater {

struct Preference {
  Direction better = Direction::lower;
  bool is_guessed = false;  ///< Neither its unit nor its name settles it.
  bool is_unknown = false;  ///< Nor do they give a hint. `better` is then a placeholder.
};

/// Whether more of a metric is better, by the whole words of its unit and then of its name. Time or
/// bytes per anything is a cost, and anything per time is a rate. A metric named "value" is known
/// by its case.
Preference preference_for(std::string_view metric, std::string_view unit,
                          std::string_view case_name = {});

/// What a metric must keep of its maker's word. Where that goes without saying it is nothing, since
/// a record is known by its digest.
std::optional<Direction> to_be_stated(Direction better, std::string_view metric,
                                      std::string_view unit);

}  // namespace hiwater
