#pragma once

#include <string>

#include "base/text/units.hpp"
#include "stats/growth.hpp"

namespace hiwater {

/// Why the verdict on a line, such as "train.py:12", is unknown.
inline std::string describe_doubt(const std::string& line, const stats::Growth& growth) {
  return line + " rose by " + format_bytes(Bytes(growth.bytes)) + ", but " + growth.doubt +
         "; a longer run may tell";
}

}  // namespace hiwater
