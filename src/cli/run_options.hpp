#pragma once

// The options of `run`, which `why` takes too.

#include "cli/measured_run.hpp"

namespace hiwater {

constexpr TextOption perfetto_option{{"perfetto", "FILE",
                                      "write the phases and the memory over time for Perfetto", 0,
                                      output_file(OutputKind::trace_events)}};

std::vector<Option> options_of_run();

std::vector<Limit> limits_in(const Arguments& arguments);

/// Reads the operands and every option of `options_of_run()`.
RunOptions full_run_options_in(const Arguments& arguments);

Summary summary_choice_in(const Arguments& arguments);

}  // namespace hiwater
