#include "judge/compare.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/read_file.hpp"
#include "cli/command.hpp"
#include "cli/input.hpp"
#include "cli/verdict_output.hpp"
#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {
namespace {

/// Opens the history only if an operand is no file.
class FilesOrCommits {
 public:
  explicit FilesOrCommits(const Arguments& arguments) : database_(arguments.text("db")) {}

  std::vector<Record> records_of(const std::string& name) {
    // A folder may well share its name with a branch, and is then meant only if it is written so.
    const bool is_path =
        name == "-" || (path_exists(name) && (list_folder(name).empty() || !look_up_commit(name)));
    if (is_path) return records_in({name});
    try {
      if (!store_)
        runs_ = runs_in_order(store_.emplace(Store::open(database_, Store::IfAbsent::refuse)));
      std::vector<StoredRun> own = runs_of_commit(runs_, name);
      const auto last = std::find_if(runs_.begin(), runs_.end(),
                                     [&](auto& run) { return run.id == own.back().id; });
      known_runs_ = std::max(known_runs_, last - runs_.begin() + 1);
      // Runs of a changed checkout come last, and are not the commit's unless it has no others.
      const bool has_clean = !own.front().heading.commit->dirty;
      std::erase_if(own,
                    [&](const StoredRun& run) { return has_clean && run.heading.commit->dirty; });
      return store_->records(own);
    } catch (const Error& error) {
      throw Error(fmt::format("'{}' is no file, and {}", name, error.what()), error.remedy());
    }
  }

  /// What led up to the commits that were asked for.
  History history_behind(const std::vector<Record>& records) {
    if (!store_) return {};
    return history_of(*store_, recent_runs({runs_.begin(), runs_.begin() + known_runs_}, records));
  }

 private:
  std::optional<std::string> database_;
  std::optional<Store> store_;
  std::vector<StoredRun> runs_;
  std::ptrdiff_t known_runs_ = 0;
};

int compare(const Arguments& arguments) {
  const std::vector<std::string>& names = arguments.operands();
  if (names.size() != 2)
    throw Error("give two files, folders or commits",
                "for example: hiwater compare before.json after.json");
  const VerdictOutput output(arguments);
  FilesOrCommits source(arguments);
  const std::vector<Record> base = source.records_of(names[0]);
  const std::vector<Record> candidate = source.records_of(names[1]);
  Comparison comparison =
      compare_records(base, candidate, source.history_behind(candidate), output.threshold());
  comparison.base = names[0];
  comparison.candidate = names[1];
  return output.send(comparison);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "[OPTION]… BASE NEW",
          "compare two files or folders of results, or two stored commits",
          Operands::words,
          {threshold_option, strict_option, markdown_option, json_option, db_option},
          compare};
}

}  // namespace hiwater
