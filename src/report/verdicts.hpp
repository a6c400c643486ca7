#pragma once

#include <string>

#include "base/json_writer.hpp"
#include "judge/verdict.hpp"
#include "report/briefing.hpp"

namespace hiwater {

/// The worst first. Of a long list it keeps every `worse` and `better`, and the largest others.
Briefing briefing_on(const Comparison& comparison);

std::string to_json(const Comparison& comparison);

/// As members of the open object.
void write_verdict(json::Writer& out, const Verdict& verdict);

}  // namespace hiwater
