#include "judge/cases.hpp"

#include <fmt/format.h>

namespace hiwater {

void CaseSet::add(const Subject& subject, const std::string& setup) {
  if (!subject.is_judged() || !metrics_.insert(setup + subject.key()).second) return;
  cases_.insert(setup + subject.case_key());
  entries_.push_back({subject, setup});
}

std::vector<UnjudgedCase> CaseSet::missing_from(const CaseSet& other,
                                                const char* metric_message) const {
  std::vector<UnjudgedCase> missing;
  std::unordered_set<std::string> listed;
  for (const auto& [subject, setup] : entries_) {
    if (other.metrics_.contains(setup + subject.key())) continue;
    const std::string key = setup + subject.case_key();
    if (other.cases_.contains(key)) {
      missing.push_back({subject.name, subject.params,
                         fmt::format(fmt::runtime(metric_message), subject.metric), true});
    } else if (listed.insert(key).second) {
      missing.push_back({subject.name, subject.params});
    }
  }
  return missing;
}

void CaseSet::list_vanished(const CaseSet& now, Comparison& comparison) const {
  std::unordered_set<std::string> failed;
  for (const UnjudgedCase& item : comparison.failed)
    failed.insert(case_key({item.name, item.params}));
  for (UnjudgedCase& item : missing_from(now, "it has no {} now")) {
    if (!failed.contains(case_key({item.name, item.params})))
      comparison.vanished.push_back(std::move(item));
  }
}

void explain_vanished_cases(Comparison& comparison, const std::vector<Record>& newest) {
  if (comparison.vanished.empty()) return;
  std::unordered_set<std::string> skipped;
  bool are_imported = false;
  for (const Record& record : newest) {
    are_imported = are_imported || !record.source.name.empty();
    for (const Result& result : record.results) {
      if (result.status == Status::skipped) skipped.insert(case_key(result));
    }
  }
  for (UnjudgedCase& item : comparison.vanished) {
    const bool was_skipped = skipped.contains(case_key({item.name, item.params}));
    if (was_skipped) item.message = "it was skipped";
    item.may_have_broken = item.may_have_broken || was_skipped || are_imported;
  }
}

void CaseSet::list_appeared(const CaseSet& before, Comparison& comparison) const {
  for (UnjudgedCase& item : missing_from(before, "it had no {} before"))
    comparison.appeared.push_back(std::move(item));
}

}  // namespace hiwater
