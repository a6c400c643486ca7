#include "report/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text/vocabulary.hpp"
#include "report/cells.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_rows_untruncated = 6;
constexpr std::size_t default_unsure_rows = 3;
constexpr std::size_t max_listed = 8;

std::vector<const Verdict*> rows_to_show(const Comparison& comparison) {
  std::vector<const Verdict*> shown;
  shown.reserve(comparison.verdicts.size());
  for (const Verdict& verdict : comparison.verdicts) shown.push_back(&verdict);
  const auto rank = [](const Verdict* verdict) {
    const double size = verdict->ratio > 0.0 ? std::abs(std::log(*verdict->ratio))
                        : verdict->base      ? INFINITY
                                             : 0;
    return std::tuple(verdict->outcome, !verdict->may_be_worse, -size);
  };
  std::stable_sort(shown.begin(), shown.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
  if (shown.size() > max_rows_untruncated) {
    const std::size_t near_misses =
        std::ranges::count_if(comparison.verdicts, &Verdict::may_be_worse);
    const std::size_t unsure = comparison.count(Outcome::unsure);
    // They are sorted by outcome, so `unsure` and then `same` come last.
    shown.resize(shown.size() - comparison.count(Outcome::same) - unsure +
                 std::min(unsure, std::clamp(near_misses, default_unsure_rows, max_listed)));
  }
  return shown;
}

void add_lasting_regressions(VerdictSummary& summary, const char* caption,
                             const std::vector<LastingRegression>& regressions, bool may_fail) {
  for (std::size_t at = 0; at < std::min(regressions.size(), max_listed); ++at) {
    const LastingRegression& entry = regressions[at];
    const std::string& unit = entry.subject.unit;
    summary.remarks.push_back(
        {fmt::format("{}: {} {} went from {} to {} over {}, {}..{}", caption, entry.subject.title(),
                     entry.subject.metric, format_quantity(entry.before, unit),
                     format_quantity(entry.after, unit), counted(entry.commits, "commit"),
                     short_name_of(entry.first), short_name_of(entry.last)),
         may_fail && entry.is_confirmed ? Ink::red : Ink::yellow});
  }
  if (regressions.size() > max_listed)
    summary.remarks.push_back({fmt::format("{}: {} more; see `hiwater changes`", caption,
                                           regressions.size() - max_listed),
                               Ink::yellow});
}

/// Adds remarks on regressions that have lasted for several commits of the base branch.
void add_trends(VerdictSummary& summary, const Comparison& comparison) {
  bool has_lasted =
      comparison.count_lasting(Outcome::worse) + comparison.count_lasting(Outcome::changed) > 0;
  for (const Verdict& verdict : comparison.verdicts) {
    if (verdict.commits_worse < 2 || summary.remarks.size() >= max_listed) continue;
    summary.remarks.push_back(
        {fmt::format("{} {} has been worse for {} commits.", verdict.subject.title(),
                     verdict.subject.metric, verdict.commits_worse)});
    has_lasted = true;
  }
  add_lasting_regressions(summary, "Step", comparison.steps, comparison.is_on_base_branch);
  add_lasting_regressions(summary, "Drift", comparison.drifts, comparison.is_on_base_branch);
  if (has_lasted) {
    summary.remarks.push_back({fmt::format(
        "The base branch does not pass until that is undone. If it is intended, record that by {}.",
        vocabulary().accept)});
  } else if (!comparison.is_on_base_branch &&
             comparison.steps.size() + comparison.drifts.size() > 0) {
    summary.remarks.push_back(
        {"That happened on the base branch, and does not count against this change.", Ink::faint});
  }
}

std::vector<Cell> row_of(const Verdict& verdict, bool show_machine) {
  const Subject& subject = verdict.subject;
  return {
      {show_machine ? fmt::format("{} on {}", subject.title(), verdict.place) : subject.title()},
      {subject.metric},
      {figure_or_dash(verdict.base, subject.unit)},
      {format_quantity(verdict.value, subject.unit)},
      {verdict.ratio ? format_ratio(*verdict.ratio) : no_figure, Ink::bold},
      {format_interval(verdict.low, verdict.high), Ink::faint},
      {fmt::format("{}{}", name_of(verdict.outcome),
                   verdict.may_be_worse && verdict.base ? ", may be worse" : ""),
       ink_of(verdict.outcome)}};
}

Cell headline_of(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (const Outcome outcome :
       {Outcome::worse, Outcome::changed, Outcome::better, Outcome::unsure, Outcome::same}) {
    const std::size_t count = comparison.count(outcome);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  }
  if (!comparison.failed.empty())
    counts.push_back(fmt::format("{} failed", comparison.failed.size()));
  if (!comparison.steps.empty()) counts.push_back(counted(comparison.steps.size(), "earlier step"));
  if (!comparison.drifts.empty())
    counts.push_back(fmt::format("{} drifting", comparison.drifts.size()));
  if (counts.empty())
    return {comparison.has_accepted_start ? "Accepted" : "Nothing to compare", Ink::bold};
  return {
      fmt::format("{}, at a threshold of {:.3g}%", join(counts, ", "), 100 * comparison.threshold),
      comparison.gate(false) == Gate::failed ? Ink::red : Ink::bold};
}

void add_listings(VerdictSummary& summary, const std::vector<const Verdict*>& shown,
                  bool with_title) {
  for (const Verdict* verdict : shown) {
    const auto& explanation = verdict->explanation;
    if (!explanation ||
        std::ranges::count(summary.listings, explanation, &CauseListing::explanation) > 0)
      continue;
    const Subject& subject = verdict->subject;
    summary.listings.push_back(
        {fmt::format("{}{}, by line", subject.unit == unit::seconds ? "CPU time" : subject.metric,
                     with_title ? " of " + subject.title() : ""),
         explanation});
  }
}

/// Whether the reported change disagrees with new / base by over 10%. That can happen because the
/// change comes from the paired ratios within rounds, while base and new are separate medians.
bool ratio_disagrees_with_medians(const Verdict* verdict) {
  return !verdict->pairs.empty() && verdict->base > 0.0 && verdict->ratio > 0.0 &&
         std::abs(std::log(verdict->value / *verdict->base / *verdict->ratio)) > 0.1;
}

void add_unjudged(VerdictSummary& summary, const char* caption,
                  const std::vector<UnjudgedCase>& cases, Ink ink) {
  std::vector<std::string> names;
  for (const UnjudgedCase& entry : cases) {
    if (names.size() == max_listed) break;
    const std::string title = title_of({entry.name, entry.params});
    names.push_back(entry.message.empty() ? title : fmt::format("{} ({})", title, entry.message));
  }
  if (cases.size() > names.size())
    names.push_back(fmt::format("and {} more", cases.size() - names.size()));
  if (!cases.empty())
    summary.remarks.push_back({fmt::format("{}: {}", caption, join(names, ", ")), ink});
}

}  // namespace

Ink ink_of(Outcome outcome) {
  return std::array{Ink::red, Ink::yellow, Ink::green, Ink::yellow, Ink::faint}.at(
      static_cast<std::size_t>(outcome));
}

std::string format_interval(std::optional<double> low, std::optional<double> high) {
  if (!low || !high) return no_figure;
  if (*high > 10 * *low && *low < 1 && *high > 1) return "too wide to tell";
  // `format_ratio` switches from % to × at 3. Avoid "+50% to ×4".
  if (*low >= 1 && *low < 3 && *high >= 3)
    return fmt::format("×{:.2f} to {}", *low, format_ratio(*high));
  return format_ratio(*low) + " to " + format_ratio(*high);
}

VerdictSummary summarize(const Comparison& comparison) {
  const std::vector<Verdict>& all = comparison.verdicts;
  VerdictSummary summary{headline_of(comparison),
                         fmt::format("{} against {}", comparison.candidate, comparison.base),
                         "llrrrrl",
                         {"case", "metric", "base", "new", "change", "interval", "verdict"}};
  const bool show_machine = std::any_of(all.begin(), all.end(), [&](const Verdict& verdict) {
    return verdict.place != all.front().place;
  });
  const std::vector<const Verdict*> shown = rows_to_show(comparison);
  for (const Verdict* verdict : shown) summary.rows.push_back(row_of(*verdict, show_machine));
  add_listings(summary, shown, std::ranges::any_of(all, [&](const Verdict& verdict) {
                 return verdict.subject.case_key() != all.front().subject.case_key();
               }));
  add_trends(summary, comparison);
  std::vector<const Subject*> moved;
  for (const Verdict& verdict : all) {
    if (verdict.outcome != Outcome::unsure && verdict.outcome != Outcome::same)
      moved.push_back(&verdict.subject);
  }
  remark_on_guessed_directions(summary, moved);
  summary.alerts = comparison.alerts;
  if (summary.rows.size() < all.size())
    summary.remarks.push_back({fmt::format("{} more are the same or unsure; the JSON has them all.",
                                           all.size() - summary.rows.size()),
                               Ink::faint});

  for (const Verdict& aside : comparison.asides) {
    std::vector<Cell>& row = summary.rows.emplace_back(row_of(aside, show_machine));
    row.back() = {fmt::format("({})", name_of(aside.outcome)), Ink::faint};
  }

  if (std::ranges::any_of(all, &Verdict::suite_wide))
    summary.remarks.push_back(
        {"The whole suite moved at once, so it may be the machine.", Ink::yellow});
  if (std::ranges::any_of(shown, ratio_disagrees_with_medians))
    summary.remarks.push_back(
        {"The machine's speed varied between rounds. The change is computed within each round, so "
         "it is more reliable than the two medians.",
         Ink::faint});
  std::map<std::string, std::size_t> by_reason;
  for (const Verdict& verdict : all) {
    if (verdict.outcome == Outcome::unsure) ++by_reason[verdict.reason];
  }
  for (const auto& [reason, count] : by_reason)
    summary.remarks.push_back({fmt::format("{} unsure: {}", count, reason)});
  add_unjudged(summary, "Failed", comparison.failed, Ink::red);
  add_unjudged(summary, "Vanished", comparison.vanished, Ink::yellow);
  if (std::ranges::any_of(comparison.vanished, &UnjudgedCase::may_have_broken)) {
    summary.remarks.push_back(
        {fmt::format("What has vanished may have broken, so this is no pass. If it is gone on "
                     "purpose, give {} NAME=ignore.",
                     vocabulary().better)});
  }
  add_unjudged(summary, "Appeared", comparison.appeared, Ink::plain);
  for (const std::string& note : comparison.notes) summary.remarks.push_back({"Note: " + note});
  return summary;
}

}  // namespace hiwater
