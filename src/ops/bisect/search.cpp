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

/// The log ratio of `value` to `base`, signed so that the change between the ends is positive.
double shift_between(double base, double value, const LogScale& scale, const Verdict& ends) {
  const bool has_risen = ends.ratio ? *ends.ratio > 1 : ends.value > ends.base;
  // A figure can be 0 at one commit though it is positive at both ends. Avoid an infinite log.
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

std::string identity_of(const Repository::Hashes& chain, const std::optional<Verdict>& ends,
                        const VersusOptions& options) {
  return join({absolute_path("."), chain.front(), chain.back(), ends ? ends->subject.key() : "",
               options.commands.at(0), options.build.value_or(""), options.prepare.value_or(""),
               options.pairing == Pairing::together ? "together" : ""},
              "\n");
}

}  // namespace

CommitSearch::CommitSearch(BuildCache& build_cache, Repository::Hashes chain,
                           std::optional<Verdict> ends, const VersusOptions& options,
                           const Feedback& feedback)
    : build_cache_(build_cache),
      chain_(std::move(chain)),
      ends_(std::move(ends)),
      options_(options),
      feedback_(feedback),
      scale_(scale_for(ends_)),
      bisection_(chain_.size() - 1, shifts_of_the_ends(ends_, scale_)),
      checkpoint_(identity_of(chain_, ends_, options)) {}

void CommitSearch::run() {
  const std::vector<Entry> earlier = checkpoint_.entries();
  has_resumed_ = !earlier.empty();
  if (has_resumed_)
    feedback_.tell(fmt::format("resuming, with {}", counted(earlier.size(), "measurement")));
  for (const Entry& entry : earlier) apply_entry(entry);

  std::map<std::size_t, std::pair<std::size_t, double>> spent;  // Runs and seconds, by commit.
  while (const auto commit = bisection_.next()) {
    show_progress();
    build_cache_.build_of(chain_[*commit]);
    const Stopwatch clock;
    const auto entry = measure(chain_[*commit]);
    if (!entry) return;
    checkpoint_.add(*entry);
    apply_entry(*entry);
    auto& [runs, seconds] = spent[*commit];
    seconds += clock.seconds();
    if (++runs >= min_paired_rounds && seconds >= options_.time_limit_seconds)
      bisection_.stop_measuring(*commit);
  }
}

std::optional<CommitSearch::Entry> CommitSearch::measure(const std::string& commit) {
  PairedRunner& runner = build_cache_.runner();
  ComparedWork& work = build_cache_.work();
  const Build& build = build_cache_.build_of(commit);
  if (runner.interruption()) return std::nullopt;
  if (!build.failure.empty())
    return Entry{commit,
                 build.hit_resource_limit ? Entry::Kind::resource_limit : Entry::Kind::broken, 0,
                 build.failure};
  if (!ends_) return Entry{commit};

  const std::string workload = work.workload_of(ends_->subject.case_key());
  std::vector variants{work.variant(build_cache_.build_of(chain_.front()).side, 0, workload),
                       work.variant(build.side, 1, workload)};
  variants[1].may_fail = true;
  runner.set_variants(std::move(variants));
  const std::vector<PairedRunner::Round> rounds = runner.next_rounds();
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
    throw Error(fmt::format("{} no longer gives a figure", name_of_revision(chain_.front())),
                "its runs must not depend on each other; run the same command again to resume");
  if (value.is_known()) {
    return {commit, Entry::Kind::shift,
            shift_between(base.face_value(), value.face_value(), scale_, ends)};
  }
  const Result& run = round[1];
  if (run.status == Status::ok) return {commit, Entry::Kind::broken, 0, "it has no such figure"};
  const bool hit_resource_limit = run.command->runs.timed_out > 0 || ran_out_of_memory(run, {});
  return {commit, hit_resource_limit ? Entry::Kind::resource_limit : Entry::Kind::broken, 0,
          "its run failed: " + run.message};
}

void CommitSearch::apply_entry(const Entry& entry) {
  const auto commit = std::size_t(std::ranges::find(chain_, entry.commit) - chain_.begin());
  if (commit == 0 || commit == chain_.size()) return;
  if (entry.kind == Entry::Kind::shift) return bisection_.add(commit, entry.shift);
  // Running out of time or memory counts as bad, unless the search is for a change that is not a
  // regression: the failure then does not show which side of the step the commit is on.
  const bool is_bad =
      entry.kind == Entry::Kind::resource_limit && (!ends_ || ends_->outcome == Outcome::worse);
  feedback_.tell(fmt::format("{} {}, as {}", name_of_revision(entry.commit),
                             is_bad ? "is bad" : "is skipped", entry.failure));
  if (is_bad) return bisection_.mark_out_of_resources(commit);
  bisection_.mark_untestable(commit);
  skipped_.push_back({entry.commit, {}, entry.failure});
}

void CommitSearch::show_progress() const {
  const Bisection::Gap likeliest =
      std::ranges::max(bisection_.gaps(), {}, &Bisection::Gap::probability);
  const std::size_t left = likeliest.first_after - likeliest.last_before;
  const auto halvings = [](std::size_t commits) { return int(std::ceil(std::log2(commits))); };
  const int all = halvings(chain_.size() - 1) + 1;
  feedback_.progress(
      {all - 1 - halvings(left), all,
       fmt::format("{}, {:.0f}%", counted(left, "commit"), 100 * likeliest.probability)});
}

std::vector<Suspect> CommitSearch::suspects_for(const Bisection::Gap& step) const {
  constexpr std::size_t max_suspects = 100;
  std::vector<Bisection::Gap> others = bisection_.gaps();
  for (const Bisection::Gap& taken : bisection_.steps())
    std::erase_if(others, [&](auto& gap) { return gap.first_after == taken.first_after; });
  // Rescale the other gaps to share what `step` leaves, since part of their probability stands for
  // a second step.
  double total = 0;
  for (const Bisection::Gap& gap : others) total += gap.probability;
  for (Bisection::Gap& gap : others)
    gap.probability *= (1 - step.probability) / std::max(total, 1e-12);
  others.insert(others.begin(), step);

  std::vector<Suspect> suspects;
  for (const auto& [before, after, probability] : others) {
    const double probability_each = std::min(probability, 1.0) / double(after - before);
    const bool is_this_step = after == step.first_after;
    for (std::size_t at = before + 1; at <= after && (is_this_step || probability_each >= 0.001);
         ++at)
      suspects.push_back({chain_[at], {}, probability_each});
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::probability);
  suspects.resize(std::min(suspects.size(), max_suspects));
  for (Suspect& suspect : suspects)
    suspect.subject = subject_of_commit(build_cache_.repository(), suspect.commit);
  return suspects;
}

}  // namespace hiwater
