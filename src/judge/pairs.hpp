#pragma once

#include <string>
#include <vector>

#include "judge/comparison.hpp"

namespace hiwater {

/// For bodies that alternate within one process, which pair much more closely than commands.
constexpr double default_turns_threshold = 0.01;

enum class Pairing { in_turns, together };

/// One metric of one variant, to be held against the first variant's.
struct Contrast {
  std::size_t variant;
  Subject subject;
  bool is_aside = false;  ///< It is shown, and decides nothing.
};

/// Of each name but the first, in each of these metrics of the catalogue.
std::vector<Contrast> contrasts_of(const std::vector<std::string>& names,
                                   const std::vector<std::string_view>& metrics);

std::vector<Contrast> contrasts_of_commands(const std::vector<std::string>& names, Pairing pairing);

/// Where the wall time is unsure, a CPU time that is worse becomes a verdict, and no longer an
/// aside.
void let_cpu_time_decide(Comparison& comparison);

/// Most cases and functions take no memory to speak of, and would each add a row that says so.
bool is_of_no_memory(const Verdict& verdict);

/// Judges variants against the first, from rounds in which each ran once. Its verdicts may be
/// asked for after every round. A contrast that no round has figures for gets none.
class PairedRounds {
 public:
  /// `siblings` is how many such make up one answer, and share its error rate.
  PairedRounds(const std::vector<Contrast>& contrasts, double threshold, std::size_t siblings = 1);

  /// A result for each variant, in their order.
  void add(const std::vector<Result>& round);

  std::size_t rounds() const { return rounds_; }

  /// With no words for its two sides.
  Comparison comparison() const;

  /// Whether more rounds would be of little use. A look costs more the more rounds there are, so
  /// they thin out, and in between the answer is no. With `stops_at_worse`, one such verdict will
  /// do once each has had its chance.
  bool is_settled(bool stops_at_worse = false);

  /// For when memory has had all its rounds, and is not to be waited for.
  void close_memory() { is_memory_closed_ = true; }

 private:
  struct Pairs : Contrast {
    struct Figures {
      std::vector<double> base;
      std::vector<double> candidate;
      Bounds base_bounds;
      Bounds candidate_bounds;
    };
    Figures all;
    Figures exact;  ///< Of the rounds in which neither side's is marked as a bound.
  };

  Verdict verdict_on(const Pairs& pairs, double alpha) const;

  double threshold_;
  std::size_t siblings_;
  std::size_t rounds_ = 0;
  std::size_t next_look_ = 0;
  bool is_memory_closed_ = false;
  std::vector<Pairs> pairs_;
};

}  // namespace hiwater
