#include "report/bisection.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/data/verdicts.hpp"
#include "report/verdicts.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_suspects_shown = 8;

std::string commit_in_words(const Suspect& suspect) {
  return fmt::format("{:.8} {}", suspect.commit, shortened(suspect.subject, 72));
}

/// Rounds down and stops at 99.9%, since a bisection is never certain.
std::string probability_in_words(double probability) {
  return fmt::format("{:g}%", std::min(std::floor(1000 * probability), 999.0) / 10);
}

/// A suffix for the headline: ", time +12.3%", or the message of the failure that the step caused.
std::string step_size_suffix(const Comparison& step) {
  if (step.verdicts.empty())
    return step.failed.empty() ? "" : ", where " + step.failed.front().message;
  const Verdict& verdict = step.verdicts.front();
  return fmt::format(", {} {}", verdict.subject.metric,
                     verdict.ratio ? format_ratio(*verdict.ratio) : "up from 0");
}

std::string step_in_words(const Culprit& step) {
  const Suspect& first = step.suspects.front();
  if (!step.is_pinned)
    return fmt::format("one of {}{}", counted(step.suspects.size(), "commit"),
                       step_size_suffix(step.comparison));
  return fmt::format("{} ({} sure){}", commit_in_words(first),
                     probability_in_words(first.probability), step_size_suffix(step.comparison));
}

void add_step(VerdictSummary& summary, const Culprit& step, bool is_only_step) {
  const VerdictSummary step_summary = summarize(step.comparison);
  if (!step_summary.rows.empty()) summary.captions[summary.rows.size()] = step_summary.subtitle;
  summary.rows.insert(summary.rows.end(), step_summary.rows.begin(), step_summary.rows.end());
  for (CauseListing listing : step_summary.listings) {
    if (!is_only_step) listing.caption += ", in " + step.comparison.candidate;
    summary.listings.push_back(std::move(listing));
  }
  for (std::size_t at = 0;
       !step.is_pinned && at < std::min(step.suspects.size(), max_suspects_shown); ++at) {
    summary.remarks.push_back(
        {fmt::format("{:>5}  {}", probability_in_words(step.suspects[at].probability),
                     commit_in_words(step.suspects[at]))});
  }
  if (!step.merge.empty())
    summary.remarks.push_back({fmt::format("It came in with the merge {:.8}.", step.merge)});
  for (const std::string& note : step.comparison.notes) {
    const Cell remark{"Note: " + note};
    if (std::ranges::count(summary.remarks, remark.text, &Cell::text) == 0)
      summary.remarks.push_back(remark);
  }
}

void write_step(json::Writer& out, const Culprit& step) {
  const Suspect first = step.suspects.empty() ? Suspect() : step.suspects.front();
  out.field_or_null("commit", step.is_pinned ? first.commit : "");
  out.field_or_null("subject", step.is_pinned ? first.subject : "");
  out.field("confidence", first.probability);
  out.field_unless_empty("merge", step.merge);
  out.key("candidates").objects(step.suspects, [&](const Suspect& suspect) {
    out.field("commit", suspect.commit);
    out.field("subject", suspect.subject);
    out.field("probability", suspect.probability);
  });
  write_verdicts(out.key("verdicts"), step.comparison.verdicts);
}

}  // namespace

VerdictSummary summarize(const BisectionAnswer& answer) {
  VerdictSummary summary = summarize(answer.ends);
  summary.subtitle =
      fmt::format("{}..{}: {}, {}", answer.ends.base, answer.ends.candidate,
                  counted(answer.commits, "commit"), counted(answer.builds, "build"));
  summary.headline = {answer.subject ? "No commit was found" : "The ends were not seen to differ",
                      Ink::yellow};
  if (answer.was_interrupted) summary.headline.text = "No answer yet";
  if (!answer.steps.empty()) {
    summary.rows.clear();
    summary.remarks.clear();
    std::vector<std::string> steps;
    for (const Culprit& step : answer.steps) {
      add_step(summary, step, answer.steps.size() == 1);
      steps.push_back(step_in_words(step));
    }
    summary.headline = {(answer.was_interrupted ? "So far: " : "Found: ") + join(steps, "; then "),
                        answer.is_pinned() ? Ink::bold : Ink::yellow};
  }
  for (const UnjudgedCase& commit : answer.skipped)
    summary.remarks.push_back(
        {fmt::format("Skipped {:.8}, as {}", commit.name, commit.message), Ink::faint});
  for (const std::string& note : answer.notes) summary.remarks.push_back({"Note: " + note});
  return summary;
}

std::string to_json(const BisectionAnswer& answer) {
  json::Writer out;
  out.object([&] {
    write_step(out,
               answer.steps.empty() ? Culprit{.comparison = answer.ends} : answer.steps.front());
    out.field_or_null("metric", answer.subject ? answer.subject->metric : "");
    out.key("steps").objects(answer.steps, [&](const Culprit& step) { write_step(out, step); });
    write_verdicts(out.key("ends"), answer.ends.verdicts);
    out.key("skipped").objects(answer.skipped, [&](const UnjudgedCase& commit) {
      out.field("commit", commit.name);
      out.field("message", commit.message);
    });
    out.field("builds", answer.builds);
    std::vector<std::string> notes = answer.notes;
    notes.insert(notes.end(), answer.ends.alerts.begin(), answer.ends.alerts.end());
    out.key("notes").array(notes);
  });
  return out.line();
}

}  // namespace hiwater
