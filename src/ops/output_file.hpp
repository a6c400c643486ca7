#pragma once

// The one rule for files that the user names as outputs: an output replaces only a file that is
// empty, or that is of the kind which it writes. So a forgotten name before `*.csv` cannot
// destroy the first CSV. The kind is told by the file's first bytes, never by its name.

#include <string>
#include <string_view>

namespace hiwater {

enum class OutputKind {
  records,
  answer,  ///< The JSON of any command that writes no records.
  markdown,
  page,
  samples,
  history_csv,
  watch_json,
  watch_csv,
  prometheus,
  folded_stacks,
  pprof,
  trace_events,
  leak_state,
};

/// Throws what `write_output` would, so that it comes before an hour's work and not after.
void require_replaceable(const std::string& path, OutputKind kind);

/// "-" is standard output. GitHub's summary of a step is added to, since the step's other commands
/// write to it as well.
void write_output(const std::string& path, OutputKind kind, std::string_view text);

}  // namespace hiwater
