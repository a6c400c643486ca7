#include "ops/versus/revisions.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/files/file_tree.hpp"
#include "base/files/read_file.hpp"
#include "base/text/vocabulary.hpp"
#include "ops/versus/build_cache.hpp"
#include "probe/git/revisions.hpp"

namespace hiwater {
namespace {

struct RevisionPair {
  std::string base;
  std::string candidate;
};

RevisionPair revisions_in(const std::string& typed, const Repository& repository) {
  const std::size_t dots = std::min(typed.find(".."), typed.size());
  const bool from_merge_base = typed.substr(dots).starts_with("...");
  const std::string last = typed.substr(std::min(dots + (from_merge_base ? 3 : 2), typed.size()));
  if (dots == 0)
    throw Error(fmt::format("'{}' has no base", typed), "give BASE, BASE..NEW or BASE...NEW");
  const std::string base = hash_of(repository, typed.substr(0, dots));
  const std::string head = hash_of(repository, last.empty() ? "HEAD" : last);
  return {from_merge_base ? merge_base_of(repository, base, head) : base,
          last.empty() ? working_tree : head};
}

/// "bench" for "src/bench.cpp".
std::string stem_of(const std::string& path) {
  const std::string name = file_name(path);
  return name.substr(0, name.find('.', 1));
}

/// Whether the candidate adds `path`: git tracks the path only in the candidate, or the path is
/// built from a file or folder of the same stem that only the candidate has. `path` is relative to
/// the root, and exists in the candidate's checkout.
bool is_added(const std::string& path, const Build& base, const Build& candidate) {
  if (path_exists(base.root + "/" + path)) return false;
  const auto is_within_path = [&](const std::string& file) {
    return (file + "/").starts_with(path + "/");
  };
  const std::string stem = stem_of(path);
  const auto is_source_of_path = [&](const std::string& file) {
    return stem_of(file) == stem || ("/" + file).find("/" + stem + "/") != std::string::npos;
  };
  // If the base has sources of that name too, the path is missing because the base's build failed.
  return std::ranges::any_of(candidate.files, is_within_path) ||
         (std::ranges::any_of(candidate.files, is_source_of_path) &&
          std::ranges::none_of(base.files, is_source_of_path));
}

/// The benchmark is the first path in the checkout that the command names: a program, a script, a
/// folder of tests or a Python module. Later paths, such as a configuration, are only arguments.
bool adds_the_benchmark(const Build& base, const Build& candidate) {
  if (!base.missing_submodules.empty()) return false;
  if (!path_exists(base.side.folder)) return true;
  std::string folder = candidate.side.folder;
  std::string previous;
  for (const std::string_view typed : words(candidate.side.command)) {
    std::string word(typed);
    std::erase_if(word, [](char c) { return c == '\'' || c == '"' || c == ';'; });
    const bool is_a_module = previous == "-m";
    const bool follows_cd = std::exchange(previous, word) == "cd";
    if (is_a_module) std::ranges::replace(word, '.', '/');
    std::string path = normal_path(fmt::format("{}/{}", folder, word));
    if (is_a_module && !path_exists(path)) path += ".py";
    if (word.starts_with('/') || !path.starts_with(candidate.root + "/") || !path_exists(path))
      continue;
    if (is_added(path.substr(candidate.root.size() + 1), base, candidate)) return true;
    if (!follows_cd) return false;
    folder = path;
  }
  return false;
}

Comparison compare_in(BuildCache& build_cache, const VersusOptions& options) {
  const RevisionPair pair = revisions_in(options.revisions.value(), build_cache.repository());
  Comparison unjudged{name_of_revision(pair.base), name_of_revision(pair.candidate),
                      options.threshold};
  const Build& candidate = build_cache.build_and_verify(pair.candidate, pair.base);
  if (build_cache.runner().interruption()) return unjudged;
  if (!candidate.failure.empty()) {
    throw Error(fmt::format("{}: {}", unjudged.candidate, candidate.failure),
                options.build ? "see that it builds and runs in a fresh clone"
                              : fmt::format("it runs in a fresh checkout, which has no ignored "
                                            "files; give {} if it needs any",
                                            vocabulary().build));
  }
  const Build& base = build_cache.build_of(pair.base, pair.base == pair.candidate);
  if (build_cache.runner().interruption()) return unjudged;
  if (!base.failure.empty()) {
    unjudged.alerts.push_back(
        fmt::format("Nothing was compared. At the base, {}, {}", unjudged.base, base.failure));
    unjudged.adds_the_benchmark = adds_the_benchmark(base, candidate);
    if (unjudged.adds_the_benchmark)
      unjudged.notes.emplace_back("the change adds the benchmark's own files");
    return unjudged;
  }
  Comparison comparison = build_cache.compare(base, candidate, options);
  promote_cpu_time_regressions(comparison);
  build_cache.explain(comparison, base, candidate);
  return comparison;
}

}  // namespace

VersusAnswer compare_revisions(const VersusOptions& options, const Feedback& feedback) {
  BuildCache build_cache(options, feedback);
  VersusAnswer answer;
  try {
    answer.comparison = compare_in(build_cache, options);
  } catch (const Error&) {
    if (!build_cache.runner().interruption()) throw;  // Ctrl-C ends git too.
  }
  answer.interruption = build_cache.runner().interruption();
  return answer;
}

}  // namespace hiwater
