#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

/// What one side of a comparison has figures for, to tell what came and what went.
class CaseSet {
 public:
  /// `setup` keeps apart the same case on different machines.
  void add(const Subject& subject, const std::string& setup = {});

  /// Lists the cases and metrics that this has and `now` lacks, but for those that have failed.
  void list_vanished(const CaseSet& now, Comparison& comparison) const;

  /// Lists those that this has and `before` lacks.
  void list_appeared(const CaseSet& before, Comparison& comparison) const;

 private:
  struct Entry {
    Subject subject;
    std::string setup;
  };

  /// `{}` in `of_a_metric` is its name.
  std::vector<UnjudgedCase> missing_from(const CaseSet& other, const char* of_a_metric) const;

  std::vector<Entry> entries_;
  std::unordered_set<std::string> cases_;
  std::unordered_set<std::string> metrics_;
};

/// hiwater records a failure, so a case that its results lack was removed on purpose. Other tools
/// leave out a case that has crashed, which looks just the same.
void explain_vanished_cases(Comparison& comparison, const std::vector<Record>& newest);

}  // namespace hiwater
