#include "ops/versus/revisions.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/file_tree.hpp"
#include "base/read_file.hpp"
#include "base/vocabulary.hpp"
#include "ops/versus/workshop.hpp"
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

/// Whether the command names something that only the change has: a file or folder that it adds, a
/// Python module, or a program that is built from an added file or folder of the same name.
bool adds_the_benchmark(const Build& base, const Build& candidate) {
  if (!base.missing_submodules.empty()) return false;
  if (!path_exists(base.side.folder)) return true;
  const auto is_added = [&](const std::string& path) {
    if (!path_exists(candidate.side.folder + "/" + path) ||
        path_exists(base.side.folder + "/" + path))
      return false;
    const std::string stem = stem_of(normal_path(path));
    const auto is_its_source = [&](const std::string& file) {
      return stem_of(file) == stem || ("/" + file).find("/" + stem + "/") != std::string::npos;
    };
    // With sources of that name in the base, it is the base's build that went wrong.
    const std::string from_root =
        normal_path(candidate.side.folder + "/" + path).substr(candidate.root.size() + 1);
    const bool is_tracked = std::ranges::any_of(candidate.files, [&](const std::string& file) {
      return (file + "/").starts_with(from_root + "/");
    });
    return is_tracked || (std::ranges::any_of(candidate.files, is_its_source) &&
                          std::ranges::none_of(base.files, is_its_source));
  };
  return std::ranges::any_of(words(candidate.side.command), [&](std::string_view word) {
    std::string path(word.substr(word.find_last_of("=<") + 1));
    std::erase_if(path, [](char c) { return c == '\'' || c == '"' || c == ';'; });
    if (path.empty() || path.starts_with('/') || path.find("..") != std::string::npos) return false;
    std::string module = path;
    std::ranges::replace(module, '.', '/');
    return is_added(path) || is_added(module + ".py");
  });
}

Comparison compare_in(Workshop& workshop, const VersusOptions& options) {
  const RevisionPair pair = revisions_in(options.revisions.value(), workshop.repository());
  Comparison unjudged{name_of_revision(pair.base), name_of_revision(pair.candidate),
                      options.threshold};
  const Build& candidate = workshop.scout(pair.candidate, pair.base);
  if (workshop.contest().stop()) return unjudged;
  if (!candidate.failure.empty()) {
    throw Error(fmt::format("{}: {}", unjudged.candidate, candidate.failure),
                options.build ? "see that it builds and runs in a fresh clone"
                              : fmt::format("it runs in a fresh checkout, which has no ignored "
                                            "files; give {} if it needs any",
                                            vocabulary().build));
  }
  const Build& base = workshop.build_of(pair.base, pair.base == pair.candidate);
  if (workshop.contest().stop()) return unjudged;
  if (!base.failure.empty()) {
    unjudged.alerts.push_back(
        fmt::format("Nothing was compared. At the base, {}, {}", unjudged.base, base.failure));
    unjudged.adds_the_benchmark = adds_the_benchmark(base, candidate);
    if (unjudged.adds_the_benchmark)
      unjudged.notes.emplace_back("the change adds the benchmark's own files");
    return unjudged;
  }
  Comparison comparison = workshop.compare(base, candidate, options);
  let_cpu_time_decide(comparison);
  workshop.explain(comparison, base, candidate);
  return comparison;
}

}  // namespace

VersusAnswer compare_revisions(const VersusOptions& options, const Feedback& feedback) {
  if (options.commands.size() != 1) throw Error("revisions are compared by one command");
  Workshop workshop(options, feedback);
  VersusAnswer answer;
  try {
    answer.comparison = compare_in(workshop, options);
  } catch (const Error&) {
    if (!workshop.contest().stop()) throw;  // Ctrl-C ends git too.
  }
  answer.interruption = workshop.contest().stop();
  return answer;
}

}  // namespace hiwater
