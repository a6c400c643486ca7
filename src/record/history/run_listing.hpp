#pragma once

#include <string>

#include "record/record.hpp"

namespace hiwater {

/// A stored run, as a list of them shows it.
struct RunListing {
  std::string id;
  Record heading;  ///< With no results.
  std::size_t result_count = 0;
  std::string first_title;
};

}  // namespace hiwater
