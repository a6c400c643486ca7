#pragma once

#include <string>

#include "judge/comparison.hpp"
#include "stable_abi/convert.hpp"

namespace hiwater::python {

/// Its "json", "text" and "markdown". A comparison has a "gate" too, and any may have "warnings",
/// one a line.
using Answer = Dict<std::string>;

Answer answer_of(const Comparison& comparison);

}  // namespace hiwater::python
