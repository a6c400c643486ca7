#pragma once

#include <string>

#include "judge/verdict.hpp"
#include "report/briefing.hpp"

namespace hiwater {

/// The worst first. Of a long list it keeps every `worse` and `better`, and the largest others.
Briefing briefing_on(const Comparison& comparison);

}  // namespace hiwater
