#pragma once

#include <string>

#include "judge/comparison.hpp"
#include "stable_abi/convert.hpp"

namespace hiwater::python {

/// An operation's result as a dict with the keys "json", "text" and "markdown". A comparison also
/// has "gate". Any answer may have "warnings", one per line.
using Answer = Dict<std::string>;

Answer answer_of(const Comparison& comparison);

}  // namespace hiwater::python
