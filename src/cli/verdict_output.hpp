#pragma once

// What the commands that give verdicts share: options, outputs and the exit status.

#include "cli/args/arguments.hpp"
#include "judge/verdict.hpp"
#include "report/briefing.hpp"

namespace hiwater {

constexpr Option threshold_option{"threshold", "PERCENT",
                                  "the least change that matters; 2% by default"};
constexpr Option strict_option{"strict", nullptr,
                               "exit 3 if anything is unsure, has failed or has vanished"};
constexpr Option markdown_option{"markdown", "[FILE]",
                                 "write the answer for a pull request or a job summary"};

/// Making one finds what is wrong with the options, before the work is done.
class VerdictOutput {
 public:
  VerdictOutput(const Arguments& arguments, double usual_threshold = default_threshold);

  double threshold() const { return threshold_; }

  void send(const Briefing& briefing, const std::string& json) const;

  /// Returns the exit status.
  int send(const Comparison& comparison) const;

 private:
  const Arguments& arguments_;
  double threshold_;
};

}  // namespace hiwater
