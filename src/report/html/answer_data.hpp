#pragma once

#include "base/json/writer.hpp"
#include "report/verdict_summary.hpp"

namespace hiwater {

/// Writes the JSON that page/answer.js renders.
void write_answer_data(json::Writer& out, const VerdictSummary& summary);

}  // namespace hiwater
