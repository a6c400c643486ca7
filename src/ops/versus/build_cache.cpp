#include "ops/versus/build_cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/files/file_tree.hpp"
#include "base/files/write_file.hpp"
#include "base/hash/digest.hpp"
#include "base/if_known.hpp"
#include "base/secrets/redaction.hpp"
#include "base/system/clock.hpp"
#include "measure/failure_reason.hpp"
#include "ops/versus/checkout_verifier.hpp"
#include "ops/versus/self_timed.hpp"
#include "probe/git/revisions.hpp"
#include "record/remote.hpp"
#include "trace/lines/site.hpp"

namespace hiwater {
namespace {

/// Paths of one length, as the size of the environment moves the stack, and with it the times.
std::string folder_name_of(const std::string& revision, bool is_twin) {
  constexpr std::size_t length = std::string_view(working_tree).size();
  return is_twin ? revision.substr(0, length - 1) + "_" : revision.substr(0, length);
}

/// Absolute ones, whether they are words or the values of flags.
std::vector<std::string> paths_named_in(const std::string& command) {
  std::vector<std::string> paths;
  for (const std::string_view word : words(command)) {
    const std::size_t start = word.find_last_of("=>") + 1;
    if (word.substr(start).starts_with('/')) paths.emplace_back(word.substr(start));
  }
  return paths;
}

/// A build may well succeed without a submodule, and then be of other code.
void doubt_missing_submodules(Comparison& comparison, const Build& build, const Build& other) {
  for (const std::string& path : build.missing_submodules) {
    if (std::ranges::any_of(other.files,
                            [&](const std::string& file) { return file.starts_with(path + "/"); }))
      comparison.add_doubt(
          fmt::format("Only {} has the submodule {}. Fetch the commit of it that {} needs.",
                      other.side.revision, path, build.side.revision));
  }
}

}  // namespace

std::string name_of_revision(const std::string& revision) {
  return revision == working_tree ? "the working tree" : revision.substr(0, 8);
}

BuildCache::BuildCache(const VersusOptions& options, const Feedback& feedback)
    : options_(options),
      feedback_(feedback),
      runner_(options, feedback, 2),
      work_(runner_, options) {}

std::string BuildCache::folder_of_builds() {
  if (!options_.keep_folder) return runner_.scratch().path();
  if (options_.keep_folder->empty()) throw Error("the folder for the builds has no name");
  // In a folder of ours, which git ignores, so that the working tree's copy has no builds in it.
  const std::string folder = *options_.keep_folder + "/hiwater-builds";
  make_folder(folder);
  write_file(folder + "/.gitignore", "*\n");
  if (!lock_) lock_builds_in(folder);
  return absolute_path(folder);
}

/// Another hiwater would rebuild the working tree's copy while this one measures it.
void BuildCache::lock_builds_in(const std::string& folder) {
  const int file =
      lock_.emplace(::open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666))
          .number();
  for (bool has_told = false; ::flock(file, LOCK_EX | LOCK_NB) != 0; sleep_seconds(0.05)) {
    if (errno != EWOULDBLOCK)
      throw Error(fmt::format("cannot lock {}: {}", folder, system_message()),
                  "keep the builds on a file system that has locks");
    if (runner_.stop())
      throw Error(fmt::format("stopped while another hiwater was using {}", folder));
    if (!std::exchange(has_told, true))
      feedback_.tell(fmt::format("waiting for another hiwater that uses {}", folder));
  }
}

Build BuildCache::make(const std::string& revision, const std::string& name) {
  const std::string root = folder_of_builds() + "/" + name;
  const std::string below = absolute_path(".").substr(repository_.root()->size());
  const std::string& command = options_.commands.at(0);
  Build build{
      revision, root, {}, {command, redacted(command), root + below, name_of_revision(revision)}};
  // It marks the folder as ours. Once the build is done it has the recipe, and then the files.
  const std::string stamp = root + ".hiwater";
  const std::string recipe = digest_of(revision + below + options_.build.value_or("")) + '\0';
  const std::string stamped = if_known(read_file(stamp)).value_or("");
  if (revision != working_tree && stamped.starts_with(recipe) && path_exists(root)) {
    for (const std::string_view file : split(std::string_view(stamped).substr(recipe.size()), '\0'))
      build.files.emplace_back(file);
    return build;
  }
  if (path_exists(root) && !path_exists(stamp))
    throw Error(root + " is in the way", "keep the builds in a folder of their own");
  write_file(stamp, "");
  remove_tree(root);

  feedback_.tell(fmt::format(
      "{} {}{}", options_.build ? "building" : "checking out", name_of_revision(revision),
      revision == working_tree ? "" : " " + subject_of_commit(repository_, revision)));
  Checkout checkout = check_out(repository_, revision, root);
  build.files = std::move(checkout.files);
  build.missing_submodules = std::move(checkout.missing_submodules);
  for (const std::string& path : build.missing_submodules) {
    feedback_.warn(fmt::format(
        "{} is left empty in {}, as its commit is not here; fetch that submodule if it is needed",
        path, name_of_revision(revision)));
  }
  if (!path_exists(build.side.folder)) {
    build.failure = fmt::format("it has no folder {}", below.substr(1));
  } else if (options_.build && !runner_.stop()) {
    CommandLine line = command_line_of(*options_.build, build.side.folder);
    line.out_path = line.err_path = runner_.scratch().path_of("build.log");
    if (const Result result = runner_.run_aside(line); result.status != Status::ok)
      build.failure =
          "its build failed with " + failure_in_words(result, last_output_in(line.out_path));
  }
  if (build.failure.empty() && build.missing_submodules.empty() && !runner_.stop())
    write_file(stamp, recipe + join(build.files, {"\0", 1}));
  return build;
}

void BuildCache::run_once(Build& build, CommandLine command) {
  command.out_path = runner_.scratch().path_of("first.out");
  command.err_path = runner_.scratch().path_of("first.err");
  command.keeps_input = true;
  runner_.prepare_in(build.side.folder);
  if (runner_.stop()) return;
  const Result result = runner_.run_aside(command);
  if (const Figure& time = result.figure(metric::time); time.is_known())
    build.seconds = time.face_value();
  if (result.status == Status::ok) return;
  std::string output = last_output_in(command.err_path);
  if (trim(output).empty()) output = last_output_in(command.out_path);
  build.failure = "its run failed: " + failure_in_words(result, output);
  build.is_dead = result.command->runs.timed_out > 0 || ran_out_of_memory(result, output);
}

const Build& BuildCache::build_of(const std::string& revision, bool is_twin) {
  const std::string name = folder_name_of(revision, is_twin);
  if (builds_.contains(name)) return builds_.at(name);
  Build& build = builds_.emplace(name, make(revision, name)).first->second;
  if (!build.failure.empty() || runner_.stop()) return build;
  if (work_.kind() != ComparedWork::Kind::program) {
    run_once(build, work_.variant(build.side, 0).command);
    return build;
  }
  try {
    work_.program_of(build.side);
  } catch (const Error& error) {
    build.failure = error.what();
  }
  return build;
}

const Build& BuildCache::scout(const std::string& revision, const std::string& other) {
  const std::string name = folder_name_of(revision, false);
  Build& build = builds_.emplace(name, make(revision, name)).first->second;
  if (!build.failure.empty() || runner_.stop()) return build;
  work_.look_for_a_program(build.side);
  const bool is_a_program = work_.kind() == ComparedWork::Kind::program;
  CommandLine command = command_line_of(
      is_a_program ? work_.program_of(build.side).command_to_list() : build.side.command,
      build.side.folder);
  // It has Python compile every module anew.
  if (work_.timeout_seconds) command.timeout_seconds = 2 * *work_.timeout_seconds + 60;
  const std::set<std::string> changed =
      diff_between(Repository(build.root), other, std::nullopt).changed_files();

  std::vector<std::string> on_both_sides = files_of(repository_, other);
  std::erase_if(on_both_sides, [&](const std::string& file) {
    return !changed.contains(file) || !path_exists(build.root + "/" + file);
  });

  CheckoutVerifier scout(build.root, runner_.scratch().path_of("scout"),
                         paths_named_in(build.side.command));
  scout.watch_originals(repository_.root().value(), on_both_sides);
  std::ranges::move(scout.environment(), std::back_inserter(command.environment));
  run_once(build, command);
  if (!build.failure.empty() || runner_.stop()) return build;
  const std::string output = runner_.scratch().path_of("first.out");
  if (const auto reason = scout.why_not_its_code(build.files, changed)) {
    doubt_ = fmt::format(
        "Both sides run the same code: {}. Give relative paths, and have the build install into "
        "the checkout, or put that on the search path.",
        *reason);
  }
  if (!is_a_program) work_.look_for_results(build.side, output, scout.files_written());
  if (work_.kind() == ComparedWork::Kind::command && !doubt_) {
    doubt_ = why_its_time_says_nothing(if_known(read_file(output, mib)).value_or("") +
                                       last_output_in(output) +
                                       last_output_in(runner_.scratch().path_of("first.err")));
  }
  return build;
}

Comparison BuildCache::compare(const Build& base, const Build& candidate,
                               const VersusOptions& options) {
  Comparison comparison = compare_sides(work_, {base.side, candidate.side}, options, feedback_);
  comparison.base = base.side.revision;
  comparison.candidate = candidate.side.revision;
  if (doubt_) comparison.add_doubt(*doubt_);
  doubt_missing_submodules(comparison, base, candidate);
  doubt_missing_submodules(comparison, candidate, base);
  if (work_.kind() == ComparedWork::Kind::writer)
    comparison.notes.emplace_back(
        "the command's results were judged, and not its own time or memory");
  return comparison;
}

void BuildCache::explain(Comparison& comparison, const Build& base, const Build& candidate,
                         Outcome outcome) {
  if (comparison.count(outcome) == 0 || runner_.stop()) return;
  const std::string remote =
      if_known(repository_.ask({"config", "--get", "remote.origin.url"})).value_or("");
  SourceLines sources;
  const auto finish = [&](Explanation& explanation) {
    if (candidate.revision != working_tree)
      explanation.file_page = file_page_prefix(remote, candidate.revision);
    for (auto* lines : {&explanation.causes, &explanation.moved, &explanation.shrunk}) {
      for (LineChange& line : *lines) {
        if (!line.is_in_tree) continue;
        StackFrame frame = line.stack.front();
        frame.file.insert(0,
                          (frame.function.ends_with(removed_mark) ? base : candidate).root + "/");
        line.source = sources.text_at(frame);
      }
    }
  };
  const CodeChange change{
      {SourceTree(base.files, base.root), SourceTree(candidate.files, candidate.root)},
      diff_between(Repository(candidate.root), base.revision, std::nullopt)};
  add_causes(comparison, {work_, {base.side, candidate.side}, change, outcome, finish}, options_,
             feedback_);
}

}  // namespace hiwater
