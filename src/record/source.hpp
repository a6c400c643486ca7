#pragma once

#include <string>

namespace hiwater {

/// The tool whose file a record was imported from. Records store only the name, so each tool's
/// quirks are derived from the name here.
struct Source {
  std::string name;  ///< Empty if hiwater did the measuring.

  /// The source of a record without results, which marks its commit's figures as intended.
  static constexpr const char* acceptance = "accepted";
  bool is_an_acceptance() const { return name == acceptance; }

  /// Whether the results already have ASV benchmark names, which an export must keep.
  bool has_asv_names() const { return name == "asv"; }

  /// Whether a stored `Metric::better` may be only an earlier release's guess from a counter's
  /// name.
  bool has_guessed_directions() const {
    return name.starts_with("gbench") || name == "pytest-benchmark";
  }

  /// Whether each sample comes from a separate process, although the results have no `command`.
  bool has_process_per_sample() const { return name == "hyperfine"; }

  /// Whether a result's name is its command, with the values of its parameters filled in.
  bool names_results_by_command() const { return name == "hyperfine"; }

  /// Whether an undated run may take its commit's date. ASV keeps the two dates separate.
  bool is_dated_by_commit() const { return !name.empty() && !has_asv_names(); }
};

}  // namespace hiwater
