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
#include "trace/symbols/source_lines.hpp"

namespace hiwater {
namespace {

/// All names have the same length. Paths end up in the environment, whose size shifts the stack's
/// alignment and so affects timings.
std::string folder_name_of(const std::string& revision, bool is_duplicate) {
  constexpr std::size_t length = std::string_view(working_tree).size();
  return is_duplicate ? revision.substr(0, length - 1) + "_" : revision.substr(0, length);
}

/// The absolute paths in a command: whole words, values of flags, and targets of redirections.
std::vector<std::string> paths_named_in(const std::string& command) {
  std::vector<std::string> paths;
  for (const std::string_view word : words(command)) {
    const std::size_t start = word.find_last_of("=>") + 1;
    if (word.substr(start).starts_with('/')) paths.emplace_back(word.substr(start));
  }
  return paths;
}

/// A build can succeed without a submodule, and then measure different code than the other side.
void flag_missing_submodules(Comparison& comparison, const Build& build, const Build& other) {
  for (const std::string& path : build.missing_submodules) {
    if (std::ranges::any_of(other.files,
                            [&](const std::string& file) { return file.starts_with(path + "/"); }))
      comparison.mark_inconclusive(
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
  // Use a subfolder that git ignores, so that a copy of the working tree contains no builds.
  const std::string folder = *options_.keep_folder + "/hiwater-builds";
  make_folder(folder);
  write_file(folder + "/.gitignore", "*\n");
  if (!lock_) lock_builds_in(folder);
  return absolute_path(folder);
}

/// Without the lock, another hiwater could rebuild the working tree's copy while it is measured.
void BuildCache::lock_builds_in(const std::string& folder) {
  const int file =
      lock_.emplace(::open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666))
          .number();
  for (bool has_announced = false; ::flock(file, LOCK_EX | LOCK_NB) != 0; sleep_seconds(0.05)) {
    if (errno != EWOULDBLOCK)
      throw Error(fmt::format("cannot lock {}: {}", folder, system_message()),
                  "keep the builds on a file system that has locks");
    if (runner_.interruption())
      throw Error(fmt::format("stopped while another hiwater was using {}", folder));
    if (!std::exchange(has_announced, true))
      feedback_.tell(fmt::format("waiting for another hiwater that uses {}", folder));
  }
}

Build BuildCache::create_build(const std::string& revision, const std::string& name) {
  const std::string root = folder_of_builds() + "/" + name;
  const std::string subfolder = absolute_path(".").substr(repository_.root()->size());
  const std::string& command = options_.commands.at(0);
  Build build{revision,
              root,
              {},
              {command, redacted(command), root + subfolder, name_of_revision(revision)}};
  // The stamp file marks the folder as hiwater's. After a successful build it holds the cache key
  // and the checkout's file names, separated by NULs.
  const std::string stamp = root + ".hiwater";
  const std::string cache_key =
      digest_of(revision + subfolder + options_.build.value_or("")) + '\0';
  const std::string stamp_text = if_known(read_file(stamp)).value_or("");
  if (revision != working_tree && stamp_text.starts_with(cache_key) && path_exists(root)) {
    for (const std::string_view file :
         split(std::string_view(stamp_text).substr(cache_key.size()), '\0'))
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
    build.failure = fmt::format("it has no folder {}", subfolder.substr(1));
  } else if (options_.build && !runner_.interruption()) {
    CommandLine line = command_line_of(*options_.build, build.side.folder);
    line.out_path = line.err_path = runner_.scratch().path_of("build.log");
    if (const Result result = runner_.run_auxiliary(line); result.status != Status::ok)
      build.failure =
          "its build failed with " + describe_failure(result, last_output_in(line.out_path));
  }
  if (build.failure.empty() && build.missing_submodules.empty() && !runner_.interruption())
    write_file(stamp, cache_key + join(build.files, {"\0", 1}));
  return build;
}

void BuildCache::run_once(Build& build, CommandLine command) {
  command.out_path = runner_.scratch().path_of("first.out");
  command.err_path = runner_.scratch().path_of("first.err");
  command.inherits_stdin = true;
  runner_.prepare_in(build.side.folder);
  if (runner_.interruption()) return;
  const Result result = runner_.run_auxiliary(command);
  if (const Figure& time = result.figure(metric::time); time.is_known())
    build.first_run_seconds = time.face_value();
  if (result.status == Status::ok) return;
  std::string output = last_output_in(command.err_path);
  if (trim(output).empty()) output = last_output_in(command.out_path);
  build.failure = "its run failed: " + describe_failure(result, output);
  build.hit_resource_limit =
      result.command->runs.timed_out > 0 || ran_out_of_memory(result, output);
}

const Build& BuildCache::build_of(const std::string& revision, bool is_duplicate) {
  const std::string name = folder_name_of(revision, is_duplicate);
  if (builds_.contains(name)) return builds_.at(name);
  Build& build = builds_.emplace(name, create_build(revision, name)).first->second;
  if (!build.failure.empty() || runner_.interruption()) return build;
  if (work_.kind() != ComparedWork::Kind::benchmark_program) {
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

const Build& BuildCache::build_and_verify(const std::string& revision, const std::string& other) {
  const std::string name = folder_name_of(revision, false);
  Build& build = builds_.emplace(name, create_build(revision, name)).first->second;
  if (!build.failure.empty() || runner_.interruption()) return build;
  work_.detect_benchmark_program(build.side);
  const bool is_benchmark_program = work_.kind() == ComparedWork::Kind::benchmark_program;
  CommandLine command = command_line_of(
      is_benchmark_program ? work_.program_of(build.side).command_to_list() : build.side.command,
      build.side.folder);
  // The verifier makes Python recompile every module, so this run needs a longer timeout.
  if (work_.timeout_seconds) command.timeout_seconds = 2 * *work_.timeout_seconds + 60;
  const std::set<std::string> changed =
      diff_between(Repository(build.root), other, std::nullopt).changed_files();

  std::vector<std::string> on_both_sides = files_of(repository_, other);
  std::erase_if(on_both_sides, [&](const std::string& file) {
    return !changed.contains(file) || !path_exists(build.root + "/" + file);
  });

  CheckoutVerifier verifier(build.root, runner_.scratch().path_of("scout"),
                            paths_named_in(build.side.command));
  verifier.watch_originals(repository_.root().value(), on_both_sides);
  std::ranges::move(verifier.environment(), std::back_inserter(command.environment));
  run_once(build, command);
  if (!build.failure.empty() || runner_.interruption()) return build;
  const std::string output = runner_.scratch().path_of("first.out");
  if (const auto reason = verifier.why_other_code_ran(build.files, changed)) {
    inconclusive_reason_ = fmt::format(
        "Both sides run the same code: {}. Give relative paths, and have the build install into "
        "the checkout, or put that on the search path.",
        *reason);
  }
  if (!is_benchmark_program) work_.detect_results(build.side, output, verifier.files_written());
  if (work_.kind() == ComparedWork::Kind::command && !inconclusive_reason_) {
    inconclusive_reason_ = why_time_is_meaningless(
        if_known(read_file(output, mib)).value_or("") + last_output_in(output) +
        last_output_in(runner_.scratch().path_of("first.err")));
  }
  return build;
}

Comparison BuildCache::compare(const Build& base, const Build& candidate,
                               const VersusOptions& options) {
  Comparison comparison = compare_sides(work_, {base.side, candidate.side}, options, feedback_);
  comparison.base = base.side.revision;
  comparison.candidate = candidate.side.revision;
  if (inconclusive_reason_) comparison.mark_inconclusive(*inconclusive_reason_);
  flag_missing_submodules(comparison, base, candidate);
  flag_missing_submodules(comparison, candidate, base);
  if (work_.kind() == ComparedWork::Kind::results_writer)
    comparison.notes.emplace_back(
        "the command's results were judged, and not its own time or memory");
  return comparison;
}

void BuildCache::explain(Comparison& comparison, const Build& base, const Build& candidate,
                         Outcome outcome) {
  if (comparison.count(outcome) == 0 || runner_.interruption()) return;
  const std::string remote =
      if_known(repository_.run_git({"config", "--get", "remote.origin.url"})).value_or("");
  SourceLines sources;
  const auto annotate = [&](Explanation& explanation) {
    if (candidate.revision != working_tree)
      explanation.file_url_prefix = file_page_prefix(remote, candidate.revision);
    for (auto* lines : {&explanation.causes, &explanation.moved, &explanation.shrunk}) {
      for (LineChange& line : *lines) {
        if (!line.is_in_tree) continue;
        StackFrame frame = line.stack.front();
        frame.file.insert(0,
                          (frame.function.ends_with(removed_mark) ? base : candidate).root + "/");
        sources.add_current_line(frame);
        line.source = sources.text_at(frame);
      }
    }
  };
  const CodeChange change{
      {SourceTree(base.files, base.root), SourceTree(candidate.files, candidate.root)},
      diff_between(Repository(candidate.root), base.revision, std::nullopt)};
  add_causes(comparison, {work_, {base.side, candidate.side}, change, outcome, annotate}, options_,
             feedback_);
}

}  // namespace hiwater
