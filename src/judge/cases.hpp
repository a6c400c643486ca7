#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

/// The cases and metrics on one side of a comparison, for finding which appeared or vanished.
class CaseSet {
 public:
  /// `setup` keeps apart the same case on different machines.
  void add(const Subject& subject, const std::string& setup = {});

  /// Lists as vanished the cases and metrics of this set that `now` lacks, except failed cases.
  void list_vanished(const CaseSet& now, Comparison& comparison) const;

  /// Lists as appeared the cases and metrics of this set that `before` lacks.
  void list_appeared(const CaseSet& before, Comparison& comparison) const;

 private:
  struct Entry {
    Subject subject;
    std::string setup;
  };

  /// `metric_message` is used where `other` lacks only a metric, whose name replaces its `{}`.
  std::vector<UnjudgedCase> missing_from(const CaseSet& other, const char* metric_message) const;

  std::vector<Entry> entries_;
  std::unordered_set<std::string> cases_;
  std::unordered_set<std::string> metrics_;
};

/// Sets `may_have_broken` on vanished cases. hiwater records failures, so a case missing from its
/// own results was removed on purpose. Other tools also leave out a case that crashed.
void explain_vanished_cases(Comparison& comparison, const std::vector<Record>& newest);

}  // namespace hiwater
