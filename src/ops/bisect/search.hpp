#pragma once

// One probabilistic bisection over a *chain* of commits, each the parent of the next. `Bisection`
// holds the probabilities and picks the next commit. `CommitSearch` builds and measures that
// commit.
//
// Each measurement is one round that pairs the commit with the chain's first commit, so that
// changes in the machine's speed cancel. The result is a *shift*: the log ratio of the two figures,
// signed so that the change from the first commit to the last (the *ends*) is positive. If the ends
// take 100 and 120 ms, commits before the step have shifts near 0, and commits after it near
// ln(1.2) = 0.18. A noisy shift of 0.09 decides nothing, and the commit may be measured again.
//
// A commit that fails to build or run is skipped. A commit that runs out of time or memory counts
// as bad if the search is for a regression. A commit is not measured again once it has had both the
// minimum number of rounds and the time limit. Every measurement is appended to a checkpoint, which
// is replayed when an interrupted search resumes.

#include "judge/bisection.hpp"
#include "judge/culprit.hpp"
#include "ops/bisect/checkpoint.hpp"
#include "ops/versus/build_cache.hpp"

namespace hiwater {

class CommitSearch {
 public:
  /// `ends` is the verdict on the last commit against the first. Without a verdict, the last commit
  /// runs out of time or memory, and the search is for the first commit that does.
  CommitSearch(BuildCache& build_cache, Repository::Hashes chain, std::optional<Verdict> ends,
               const VersusOptions& options, const Feedback& feedback);

  /// Measures commits until the `Bisection` asks for no more, or a signal arrives.
  void run();

  const Bisection& bisection() const { return bisection_; }
  const std::vector<UnjudgedCase>& skipped() const { return skipped_; }
  const SearchCheckpoint& checkpoint() const { return checkpoint_; }
  bool has_resumed() const { return has_resumed_; }

  /// The commits that may have caused `step`, likeliest first.
  std::vector<Suspect> suspects_for(const Bisection::Gap& step) const;

 private:
  using Entry = SearchCheckpoint::Entry;

  /// Runs `commit` once, paired with the first commit. Returns nothing if a signal arrived.
  std::optional<Entry> measure(const std::string& commit);
  Entry entry_from(const std::string& commit, const PairedRunner::Round& round) const;
  void apply_entry(const Entry& entry);
  void show_progress() const;

  BuildCache& build_cache_;
  Repository::Hashes chain_;
  std::optional<Verdict> ends_;
  const VersusOptions& options_;
  const Feedback& feedback_;
  LogScale scale_;
  Bisection bisection_;
  SearchCheckpoint checkpoint_;
  std::vector<UnjudgedCase> skipped_;
  bool has_resumed_ = false;
};

}  // namespace hiwater
