#include "ops/bisect/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/system/clock.hpp"
#include "measure/failure_reason.hpp"
#include "probe/git/revisions.hpp"

namespace hiwater {
namespace {

LogScale scale_for(const std::optional<Verdict>& ends) {
  std::vector<double> values;
  if (!ends) return LogScale(values);
  for (const auto& [base, value] : ends->pairs) values.insert(values.end(), {base, value});
  return LogScale(values);
}

/// Positive in the way that the ends went.
double shift_between(double base, double value, const LogScale& scale, const Verdict& ends) {
  const bool has_risen = ends.ratio ? *ends.ratio > 1 : ends.value > ends.base;
  // A figure may fall to 0 between ends that are above it.
  const auto scaled = [&](double figure) {
    return std::isfinite(scale.to(figure)) ? scale.to(figure) : -100;
  };
  return (has_risen ? 1 : -1) * (scaled(value) - scaled(base));
}

std::vector<double> shifts_of_the_ends(const std::optional<Verdict>& ends, const LogScale& scale) {
  if (!ends) return {1};
  std::vector<double> shifts;
  for (const auto& [base, value] : ends->pairs)
    shifts.push_back(shift_between(base, value, scale, *ends));
  return shifts;
}

std::string identity_of(const Repository::Hashes& line, const std::optional<Verdict>& ends,
                        const VersusOptions& options) {
  return join({absolute_path("."), line.front(), line.back(), ends ? ends->subject.key() : "",
               options.commands.at(0), options.build.value_or(""), options.prepare.value_or(""),
               options.pairing == Pairing::together ? "together" : ""},
              "\n");
}

}  // namespace

CommitSearch::CommitSearch(BuildCache& build_cache, Repository::Hashes line,
                           std::optional<Verdict> ends, const VersusOptions& options,
                           const Feedback& feedback)
    : build_cache_(build_cache),
      line_(std::move(line)),
      ends_(std::move(ends)),
      options_(options),
      feedback_(feedback),
      scale_(scale_for(ends_)),
      bisection_(line_.size() - 1, shifts_of_the_ends(ends_, scale_)),
      notes_(identity_of(line_, ends_, options)) {}

void CommitSearch::run() {
  const std::vector<Entry> earlier = notes_.entries();
  has_resumed_ = !earlier.empty();
  if (has_resumed_)
    feedback_.tell(fmt::format("resuming, with {}", counted(earlier.size(), "measurement")));
  for (const Entry& entry : earlier) learn(entry);

  std::map<std::size_t, std::pair<std::size_t, double>> spent;  // Runs and seconds, by commit.
  while (const auto commit = bisection_.next()) {
    show_progress();
    build_cache_.build_of(line_[*commit]);
    const Stopwatch clock;
    const auto entry = measure(line_[*commit]);
    if (!entry) return;
    notes_.add(*entry);
    learn(*entry);
    auto& [runs, seconds] = spent[*commit];
    seconds += clock.seconds();
    if (++runs >= options_.least_rounds && seconds >= options_.time_limit_seconds)
      bisection_.retire(*commit);
  }
}

std::optional<CommitSearch::Entry> CommitSearch::measure(const std::string& commit) {
  PairedRunner& runner = build_cache_.runner();
  ComparedWork& work = build_cache_.work();
  const Build& build = build_cache_.build_of(commit);
  if (runner.stop()) return std::nullopt;
  if (!build.failure.empty())
    return Entry{commit, build.is_dead ? Entry::Kind::dead : Entry::Kind::broken, 0, build.failure};
  if (!ends_) return Entry{commit};

  const std::string match = work.match_of(ends_->subject.case_key());
  std::vector variants{work.variant(build_cache_.build_of(line_.front()).side, 0, match),
                       work.variant(build.side, 1, match)};
  variants[1].may_fail = true;
  runner.enter(std::move(variants));
  const std::vector<PairedRunner::Round> rounds = runner.play();
  return rounds.empty() ? std::nullopt : std::optional(entry_from(commit, rounds.front()));
}

CommitSearch::Entry CommitSearch::entry_from(const std::string& commit,
                                             const PairedRunner::Round& round) const {
  const Verdict& ends = ends_.value();
  const auto figure_of = [&](std::size_t side) -> Figure {
    if (build_cache_.work().kind() == ComparedWork::Kind::command)
      return round[side].status == Status::ok ? round[side].figure(ends.subject.metric) : Figure();
    for (const Result& result : build_cache_.runner().written(side).cases) {
      if (case_key(result) == ends.subject.case_key() && result.status == Status::ok)
        return result.figure(ends.subject.metric);
    }
    return {};
  };
  const Figure base = figure_of(0);
  const Figure value = figure_of(1);
  if (!base.is_known())
    throw Error(fmt::format("{} no longer gives a figure", name_of_revision(line_.front())),
                "its runs must not depend on each other; run the same command again to resume");
  if (value.is_known()) {
    return {commit, Entry::Kind::shift,
            shift_between(base.face_value(), value.face_value(), scale_, ends)};
  }
  const Result& run = round[1];
  if (run.status == Status::ok) return {commit, Entry::Kind::broken, 0, "it has no such figure"};
  const bool is_dead = run.command->runs.timed_out > 0 || ran_out_of_memory(run, {});
  return {commit, is_dead ? Entry::Kind::dead : Entry::Kind::broken, 0,
          "its run failed: " + run.message};
}

void CommitSearch::learn(const Entry& entry) {
  const auto commit = std::size_t(std::ranges::find(line_, entry.commit) - line_.begin());
  if (commit == 0 || commit == line_.size()) return;
  if (entry.kind == Entry::Kind::shift) return bisection_.add(commit, entry.shift);
  // A death does not say on which side of a gain it lies.
  const bool is_bad =
      entry.kind == Entry::Kind::dead && (!ends_ || ends_->outcome == Outcome::worse);
  feedback_.tell(fmt::format("{} {}, as {}", name_of_revision(entry.commit),
                             is_bad ? "is bad" : "is skipped", entry.failure));
  if (is_bad) return bisection_.mark_dead(commit);
  bisection_.mark_broken(commit);
  skipped_.push_back({entry.commit, {}, entry.failure});
}

void CommitSearch::show_progress() const {
  const Bisection::Gap likeliest =
      std::ranges::max(bisection_.gaps(), {}, &Bisection::Gap::probability);
  const std::size_t left = likeliest.first_after - likeliest.last_before;
  const auto halvings = [](std::size_t commits) { return int(std::ceil(std::log2(commits))); };
  const int all = halvings(line_.size() - 1) + 1;
  feedback_.progress(
      {all - 1 - halvings(left), all,
       fmt::format("{}, {:.0f}%", counted(left, "commit"), 100 * likeliest.probability)});
}

std::vector<Suspect> CommitSearch::suspects_for(const Bisection::Gap& step) const {
  constexpr std::size_t most_suspects = 100;
  std::vector<Bisection::Gap> others = bisection_.gaps();
  for (const Bisection::Gap& taken : bisection_.steps())
    std::erase_if(others, [&](auto& gap) { return gap.first_after == taken.first_after; });
  // Some of their probability is that of a second step.
  double total = 0;
  for (const Bisection::Gap& gap : others) total += gap.probability;
  for (Bisection::Gap& gap : others)
    gap.probability *= (1 - step.probability) / std::max(total, 1e-12);
  others.insert(others.begin(), step);

  std::vector<Suspect> suspects;
  for (const auto& [before, after, probability] : others) {
    const double each = std::min(probability, 1.0) / double(after - before);
    const bool is_own = after == step.first_after;
    for (std::size_t at = before + 1; at <= after && (is_own || each >= 0.001); ++at)
      suspects.push_back({line_[at], {}, each});
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::probability);
  suspects.resize(std::min(suspects.size(), most_suspects));
  for (Suspect& suspect : suspects)
    suspect.subject = subject_of_commit(build_cache_.repository(), suspect.commit);
  return suspects;
}

}  // namespace hiwater
