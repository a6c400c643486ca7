#include "ops/verdicts/compare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/text/vocabulary.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "judge/baseline.hpp"
#include "judge/compare.hpp"
#include "ops/history/load.hpp"
#include "ops/verdicts/directions.hpp"
#include "ops/verdicts/stored_causes.hpp"

namespace hiwater {
namespace {

/// Loads the records of a path or a commit. Opens the history only if a name is not a path.
class FilesOrCommits {
 public:
  FilesOrCommits(HistoryLocation database, const Feedback& feedback)
      : database_(std::move(database)), feedback_(feedback) {}

  std::vector<Record> records_of(const std::string& name) {
    // If a folder and a branch have the same name, the branch wins. "./name" selects the folder.
    const bool is_path = name == "-" || (path_exists(name) &&
                                         (list_folder(name).empty() || !repository_.look_up(name)));
    if (is_path) return load_records({name}, feedback_);
    try {
      if (!store_)
        runs_ = runs_in_order(
            index_.emplace(store_.emplace(Store::open(database_, Store::IfAbsent::refuse))),
            repository_);
      std::vector<StoredRun> commit_runs = runs_of_commit(runs_, name, repository_);
      const auto last = std::find_if(runs_.begin(), runs_.end(),
                                     [&](auto& run) { return run.id == commit_runs.back().id; });
      known_runs_ = std::max(known_runs_, last - runs_.begin() + 1);
      // Runs of a dirty checkout sort last, and are used only if the commit has no clean runs.
      const bool has_clean = !commit_runs.front().heading.commit->dirty;
      std::erase_if(commit_runs,
                    [&](const StoredRun& run) { return has_clean && run.heading.commit->dirty; });
      return index_->records(commit_runs);
    } catch (const Error& error) {
      throw Error(fmt::format("'{}' is no file, and {}", name, error.what()), error.remedy());
    }
  }

  /// The recent history up to the newest commit that was loaded. Empty if only files were loaded.
  History history_behind(const std::vector<Record>& records) {
    if (!index_) return {};
    return history_of(*index_, recent_runs({runs_.begin(), runs_.begin() + known_runs_}, records));
  }

 private:
  HistoryLocation database_;
  const Feedback& feedback_;
  Repository repository_;
  std::optional<Store> store_;
  std::optional<Index> index_;
  std::vector<StoredRun> runs_;
  std::ptrdiff_t known_runs_ = 0;
};

ParameterValue parameter_value_in(const std::string& typed) {
  const std::size_t equals = typed.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw Error(fmt::format("{}: '{}' is not NAME=VALUE", vocabulary().baseline, typed),
                "for example, impl=naive");
  }
  return {typed.substr(0, equals), typed.substr(equals + 1)};
}

}  // namespace

Comparison compare_results(const CompareOptions& options, const Feedback& feedback) {
  FilesOrCommits source(options.database, feedback);
  ChosenDirections chosen = chosen_directions(options.better);
  if (options.baseline) {
    const ParameterValue baseline = parameter_value_in(*options.baseline);
    const std::vector<Record> records = source.records_of(options.candidate);
    Comparison comparison = compare_with_baseline(records, baseline, source.history_behind(records),
                                                  chosen, options.threshold);
    std::ranges::move(warnings_about(chosen), std::back_inserter(comparison.alerts));
    comparison.base = *options.baseline;
    comparison.candidate = options.candidate;
    return comparison;
  }
  const std::vector<Record> base = source.records_of(options.base);
  const std::vector<Record> candidate = source.records_of(options.candidate);
  Comparison comparison =
      compare_records(base, candidate, source.history_behind(candidate), chosen, options.threshold);
  std::ranges::move(warnings_about(chosen), std::back_inserter(comparison.alerts));
  add_stored_causes(
      comparison,
      [&](const Verdict&, std::size_t back) { return back == 0 ? base : std::vector<Record>(); },
      candidate, Repository());
  comparison.base = options.base;
  comparison.candidate = options.candidate;
  return comparison;
}

}  // namespace hiwater
