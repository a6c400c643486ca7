// Bindings for `compare`, `check`, `changes` and `report`.

#include "report/data/verdicts.hpp"
#include "answer.hpp"
#include "binding.hpp"
#include "ops/verdicts/changes.hpp"
#include "ops/verdicts/check.hpp"
#include "ops/verdicts/compare.hpp"
#include "ops/verdicts/report.hpp"
#include "report/changes.hpp"
#include "report/markdown/verdict_summary.hpp"
#include "report/text/verdict_summary.hpp"
#include "report/verdicts.hpp"

namespace hiwater::python {
namespace {

using Strings = std::vector<std::string>;
using OptionalString = std::optional<std::string>;

Answer answer_from(const VerdictSummary& summary, const std::string& json) {
  return {{"json", json}, {"text", summary_of(summary, {})}, {"markdown", as_markdown(summary)}};
}

template <class Operation>
Answer with_warnings(Operation operation) {
  std::string lines;
  Answer answer = operation(
      Feedback{.warn = [&](const std::string& warning) { lines += printable(warning) + "\n"; }});
  answer.emplace_back("warnings", lines);
  return answer;
}

/// `labels` are the display names of the two `sides`, which may be temporary files.
Answer compare(const Strings& sides, const Strings& labels, const OptionalString& baseline,
               std::optional<double> threshold, const HistoryLocation& database,
               const Strings& better) {
  return with_warnings([&](const Feedback& feedback) {
    Comparison comparison =
        compare_results({sides.at(0), sides.back(), threshold.value_or(default_threshold), database,
                         better, baseline},
                        feedback);
    comparison.base = baseline.value_or(labels.at(0));
    comparison.candidate = labels.back();
    return answer_of(comparison);
  });
}

Answer check(const Strings& paths, const OptionalString& commit, const OptionalString& base,
             std::optional<double> threshold, const HistoryLocation& database,
             const Strings& better, bool accept) {
  return with_warnings([&](const Feedback& feedback) {
    return answer_of(check_against_history(
        {paths, commit, base, threshold.value_or(default_threshold), database, better, accept},
        feedback));
  });
}

Answer changes(const std::string& pattern, const OptionalString& branch,
               std::optional<double> threshold, const HistoryLocation& database,
               const Strings& better) {
  return with_warnings([&](const Feedback& feedback) {
    const double min_change = threshold.value_or(default_change_threshold);
    const ChangesAnswer found =
        list_changes({pattern, branch, min_change, database, better}, feedback);
    return answer_from(summarize(found.changes, *found.history, found.subjects, min_change),
                       to_json(found.changes));
  });
}

Answer report(const Strings& paths, const OptionalString& branch, std::optional<double> threshold,
              const HistoryLocation& database, const Strings& better) {
  return with_warnings([&](const Feedback& feedback) {
    const ReportPage page = report_page(
        {paths, branch, threshold.value_or(default_change_threshold), "", database, better},
        feedback);
    Answer answer = answer_from(
        summarize(page.changes, *page.history, {}, threshold.value_or(default_change_threshold)),
        to_json(page.changes));
    answer.emplace_back("html", page.html);
    return answer;
  });
}

}  // namespace

Answer answer_of(const Comparison& comparison) {
  Answer answer = answer_from(summarize(comparison), to_json(comparison));
  const Gate gate = comparison.gate(false);
  answer.emplace_back("gate", gate == Gate::passed   ? "passed"
                              : gate == Gate::failed ? "failed"
                                                     : "unknown");
  return answer;
}

void bind_verdicts(PyObject* module) {
  add_function<compare, Gil::released>(
      module, "compare", {"sides", "labels", "baseline", "threshold", "database", "better"});
  add_function<check, Gil::released>(
      module, "check", {"paths", "commit", "base", "threshold", "database", "better", "accept"});
  add_function<changes, Gil::released>(module, "changes",
                                       {"pattern", "branch", "threshold", "database", "better"});
  add_function<report, Gil::released>(module, "report",
                                      {"paths", "branch", "threshold", "database", "better"});
  add_function<is_a_history>(module, "is_a_history", {"path", "database"});
}

}  // namespace hiwater::python
