#pragma once

#include "judge/bisection.hpp"
#include "judge/culprit.hpp"
#include "ops/bisect/notes.hpp"
#include "ops/versus/build_cache.hpp"

namespace hiwater {

/// Measures the commits that a `Bisection` asks for, each beside the first of their line.
class CommitSearch {
 public:
  /// `ends` is the verdict on the last against the first. Without one, the last runs out of time or
  /// memory, and the search is for the first that does.
  CommitSearch(BuildCache& build_cache, Repository::Hashes line, std::optional<Verdict> ends,
               const VersusOptions& options, const Feedback& feedback);

  /// Until it is done, or a signal comes.
  void run();

  const Bisection& bisection() const { return bisection_; }
  const Repository::Hashes& line() const { return line_; }
  const std::vector<UnjudgedCase>& skipped() const { return skipped_; }
  const SearchNotes& notes() const { return notes_; }
  bool has_resumed() const { return has_resumed_; }

  /// The commits that may have made that step.
  std::vector<Suspect> suspects_for(const Bisection::Gap& step) const;

 private:
  using Entry = SearchNotes::Entry;

  /// Nothing if a signal came.
  std::optional<Entry> measure(const std::string& commit);
  Entry entry_from(const std::string& commit, const PairedRunner::Round& round) const;
  void learn(const Entry& entry);
  void show_progress() const;

  BuildCache& build_cache_;
  Repository::Hashes line_;
  std::optional<Verdict> ends_;
  const VersusOptions& options_;
  const Feedback& feedback_;
  LogScale scale_;
  Bisection bisection_;
  SearchNotes notes_;
  std::vector<UnjudgedCase> skipped_;
  bool has_resumed_ = false;
};

}  // namespace hiwater
