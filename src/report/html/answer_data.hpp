#pragma once

#include "base/json/writer.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

/// What page/answer.js draws.
void write_answer_data(json::Writer& out, const VerdictSummary& summary);

}  // namespace hiwater
