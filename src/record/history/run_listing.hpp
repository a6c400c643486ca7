#pragma once

#include <string>

#include "record/record.hpp"

namespace hiwater {

/// One row of the list of stored runs.
struct RunListing {
  std::string id;
  Record heading;  ///< The record without its results.
  std::size_t result_count = 0;
  std::string first_title;
};

}  // namespace hiwater
