#include "ops/verdicts/stored_causes.hpp"

#include <algorithm>

#include "judge/causes/causes.hpp"
#include "probe/git/revisions.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_commits_back = 10;

struct StoredProfiles {
  std::vector<Result> runs;
  std::optional<Commit> commit;
};

std::string key_as_profiled(const std::string& name, const Params& params) {
  Result result{name, params};
  mark_as_profiled(result);
  return case_key(result);
}

StoredProfiles profiles_for(const Verdict& verdict, const std::vector<Record>& records) {
  const std::string key = key_as_profiled(verdict.subject.name, verdict.subject.params);
  StoredProfiles found;
  for (const Record& record : records) {
    for (const Result& result : record.results) {
      if (result.why.profiles.empty() || result.status != Status::ok ||
          key_as_profiled(result.name, result.params) != key)
        continue;
      found.runs.push_back(result);
      found.commit = record.commit;
    }
  }
  return found;
}

/// Empty unless git has both commits. If either checkout was dirty, the diff is left out.
CodeChange change_between(const std::optional<Commit>& base, const std::optional<Commit>& candidate,
                          const Repository& repository) {
  CodeChange change;
  if (!base || !candidate) return change;
  try {
    const std::string before = hash_of(repository, base->hash);
    const std::string after = hash_of(repository, candidate->hash);
    change.trees = {SourceTree(files_of(repository, before)),
                    SourceTree(files_of(repository, after))};
    if (!base->dirty && !candidate->dirty) change.diff = diff_between(repository, before, after);
  } catch (const Error&) {
    return {};
  }
  return change;
}

}  // namespace

void add_stored_causes(Comparison& comparison, const EarlierRecords& base,
                       const std::vector<Record>& candidate, const Repository& repository) {
  explain_verdicts(comparison, Outcome::worse, [&](const Verdict& verdict, const Rise& rise) {
    StoredProfiles after = profiles_for(verdict, candidate);
    StoredProfiles before;
    for (std::size_t back = 0;
         !after.runs.empty() && before.runs.empty() && back < max_commits_back; ++back)
      before = profiles_for(verdict, base(verdict, back));
    if (before.runs.empty()) return std::optional<Explanation>();
    // `why` samples every 10 ms at first, and every 40 ms in a long run.
    const double sample_seconds = std::clamp(rise.value / 400, 0.01, 0.04);
    auto explanation =
        explain_rise(rise, {{std::move(before.runs), std::move(after.runs)}, sample_seconds},
                     change_between(before.commit, after.commit, repository));
    if (explanation && after.commit && !after.commit->dirty)
      explanation->file_url_prefix = file_page_prefix(after.commit->remote, after.commit->hash);
    return explanation;
  });
}

}  // namespace hiwater
