#include "report/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "report/cells.hpp"

namespace hiwater {
namespace {

constexpr std::size_t longest_whole_list = 40;
constexpr std::size_t most_unsure_rows = 10;
constexpr std::size_t most_named_cases = 8;

Ink ink_of(Outcome outcome) {
  return std::array{Ink::red, Ink::green, Ink::yellow, Ink::faint}.at(
      static_cast<std::size_t>(outcome));
}

std::vector<const Verdict*> rows_to_show(const Comparison& comparison) {
  std::vector<const Verdict*> shown;
  for (const Verdict& verdict : comparison.verdicts) shown.push_back(&verdict);
  const auto rank = [](const Verdict* verdict) {
    const double size = verdict->ratio > 0.0 ? std::abs(std::log(*verdict->ratio))
                        : verdict->base      ? INFINITY
                                             : 0;
    return std::pair(verdict->outcome, -size);
  };
  std::stable_sort(shown.begin(), shown.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
  if (shown.size() > longest_whole_list) {
    shown.resize(comparison.count(Outcome::worse) + comparison.count(Outcome::better) +
                 std::min(comparison.count(Outcome::unsure), most_unsure_rows));
  }
  return shown;
}

std::vector<Cell> row_of(const Verdict& verdict, bool with_place) {
  const Subject& subject = verdict.subject;
  return {{with_place ? fmt::format("{} on {}", subject.title(), verdict.place) : subject.title()},
          {subject.metric},
          {figure_or_dash(verdict.base, subject.unit)},
          {format_quantity(verdict.value, subject.unit)},
          {verdict.ratio ? format_ratio(*verdict.ratio) : no_figure, Ink::bold},
          {verdict.low && verdict.high
               ? format_ratio(*verdict.low) + " to " + format_ratio(*verdict.high)
               : no_figure,
           Ink::faint},
          {name_of(verdict.outcome), ink_of(verdict.outcome)}};
}

Cell headline_of(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (const Outcome outcome : {Outcome::worse, Outcome::better, Outcome::unsure, Outcome::same}) {
    const std::size_t count = comparison.count(outcome);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  }
  if (!comparison.failed.empty())
    counts.push_back(fmt::format("{} failed", comparison.failed.size()));
  if (counts.empty()) return {"Nothing to compare", Ink::bold};
  return {
      fmt::format("{}, at a threshold of {:.3g}%", join(counts, ", "), 100 * comparison.threshold),
      comparison.count(Outcome::worse) > 0 ? Ink::red : Ink::bold};
}

void add_unjudged(Briefing& briefing, const char* caption, const std::vector<UnjudgedCase>& cases,
                  Ink ink) {
  std::vector<std::string> names;
  for (const UnjudgedCase& one : cases) {
    if (names.size() == most_named_cases) break;
    const std::string title = title_of({one.name, one.params});
    names.push_back(one.message.empty() ? title : fmt::format("{} ({})", title, one.message));
  }
  if (cases.size() > names.size())
    names.push_back(fmt::format("and {} more", cases.size() - names.size()));
  if (!cases.empty())
    briefing.remarks.push_back({fmt::format("{}: {}", caption, join(names, ", ")), ink});
}

}  // namespace

Briefing briefing_on(const Comparison& comparison) {
  const std::vector<Verdict>& all = comparison.verdicts;
  Briefing briefing{headline_of(comparison),
                    fmt::format("{} against {}", comparison.candidate, comparison.base),
                    "llrrrrl",
                    {"case", "metric", "base", "new", "change", "interval", "verdict"}};
  const bool with_place = std::any_of(all.begin(), all.end(), [&](const Verdict& verdict) {
    return verdict.place != all.front().place;
  });
  for (const Verdict* verdict : rows_to_show(comparison))
    briefing.rows.push_back(row_of(*verdict, with_place));

  if (std::any_of(all.begin(), all.end(),
                  [](const Verdict& verdict) { return verdict.suite_wide; }))
    briefing.remarks.push_back(
        {"The whole suite moved at once, so it may be the machine.", Ink::yellow});
  std::map<std::string, std::size_t> by_reason;
  for (const Verdict& verdict : all) {
    if (verdict.outcome == Outcome::unsure) ++by_reason[verdict.reason];
  }
  for (const auto& [reason, count] : by_reason)
    briefing.remarks.push_back({fmt::format("{} unsure: {}", count, reason)});
  add_unjudged(briefing, "Failed", comparison.failed, Ink::red);
  add_unjudged(briefing, "Vanished", comparison.vanished, Ink::yellow);
  add_unjudged(briefing, "Appeared", comparison.appeared, Ink::plain);
  for (const std::string& note : comparison.notes) briefing.remarks.push_back({"Note: " + note});
  return briefing;
}

}  // namespace hiwater
