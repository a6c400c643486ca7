#pragma once

#include <string>

namespace hiwater {

/// The tool whose file a record was imported from. Records store its name alone, so whatever
/// follows from that stands here.
struct Source {
  std::string name;  ///< Empty if hiwater did the measuring.

  /// Of a record with no results, which says that the figures of its commit are intended.
  static constexpr const char* acceptance = "accepted";
  bool is_an_acceptance() const { return name == acceptance; }

  /// Whether its results are ASV benchmarks already, whose names an export must keep.
  bool has_asv_names() const { return name == "asv"; }

  /// Whether a stored `better` is only what some release made of a counter's name.
  bool has_guessed_directions() const {
    return name.starts_with("gbench") || name == "pytest-benchmark";
  }

  /// Whether each sample is a process of its own, though the results have no command.
  bool samples_processes() const { return name == "hyperfine"; }

  /// Whether a result's name is its command, with the values of its parameters filled in.
  bool names_results_by_command() const { return name == "hyperfine"; }

  /// Whether a run with no date may take its commit's. ASV tells the two apart.
  bool is_dated_by_commit() const { return !name.empty() && !has_asv_names(); }
};

}  // namespace hiwater
