#pragma once

// Guards the files that the user names as outputs. An output may replace only an empty file or an
// earlier output of the same kind, so `--csv *.csv` with the output's name forgotten cannot destroy
// the first CSV. The kind is detected from the file's first bytes, never its name.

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

/// Throws the error that `write_output` would, so that a bad path fails before a long measurement.
void require_replaceable(const std::string& path, OutputKind kind);

/// "-" is standard output. A GitHub Actions step summary is appended to, because the step's other
/// commands write to the same file.
void write_output(const std::string& path, OutputKind kind, std::string_view text);

}  // namespace hiwater
