#include "ops/history/export.hpp"

#include <algorithm>
#include <utility>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/if_known.hpp"
#include "formats/exports/csv.hpp"
#include "history/acceptance.hpp"
#include "history/order.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

/// asv reads the order of commits from a repository. The local checkout is preferred to the remote,
/// because cloning it needs no network or password.
AsvProject project_of(const std::vector<StoredRun>& runs, const Repository& repository) {
  const std::optional<Commit> head = if_known(repository.checked_out());
  AsvProject project{.repository = repository.root().value_or(""),
                     .remote = head ? head->remote : ""};
  std::vector<std::string> branches;
  for (const StoredRun& run : runs) {
    const Record& record = run.heading;
    if (!record.commit) continue;
    if (project.remote.empty()) project.remote = record.commit->remote;
    if (std::find(branches.begin(), branches.end(), record.commit->branch) == branches.end())
      branches.push_back(record.commit->branch);
  }
  // A branch that is gone would make `asv publish` fail.
  std::copy_if(branches.begin(), branches.end(), std::back_inserter(project.branches),
               [&](const std::string& branch) {
                 return !branch.empty() && (!head || repository.look_up(branch));
               });
  if (project.branches.empty())
    project.branches = {head && !head->branch.empty() ? head->branch : "HEAD"};
  if (project.repository.empty())
    project.repository = project.remote.empty() ? "." : project.remote;
  project.name = file_name(project.repository == "." ? absolute_path(".") : project.repository);
  return project;
}

void write_each(Index& index, const std::vector<StoredRun>& runs, const std::string& path,
                const char* heading,
                const std::function<std::string(const RecordText&)>& text_for) {
  FileWriter file(path);
  file.write(heading);
  index.read_texts(runs, [&](const std::vector<RecordText>& texts) {
    std::string batch;
    for (const RecordText& text : texts) batch += text_for(text);
    file.write(batch);
  });
  file.finish();
}

/// Splits the runs into batches of a few commits. Records that already have ASV names come first,
/// newest first, which is the order that `export_to_asv` uses within a batch.
std::vector<std::vector<StoredRun>> batches_for_asv(const std::vector<StoredRun>& runs) {
  constexpr std::size_t commits_per_batch = 10;
  std::vector<std::vector<StoredRun>> batches;
  for (const bool with_asv_names : {true, false}) {
    std::size_t commits = 0;
    std::optional<std::string> last_hash;
    for (const StoredRun& run : runs) {
      if (run.heading.source.has_asv_names() != with_asv_names) continue;
      const std::string hash = run.heading.commit ? run.heading.commit->hash : run.id;
      if (std::exchange(last_hash, hash) != hash && commits++ % commits_per_batch == 0)
        batches.emplace_back();
      batches.back().push_back(run);
    }
    if (with_asv_names) std::ranges::reverse(batches);
  }
  if (batches.empty()) batches.emplace_back();
  return batches;
}

}  // namespace

ExportAnswer export_history(const ExportOptions& options, const Feedback& feedback) {
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  bool is_complete = true;
  store.skip_damaged_records([&](const Error& error) {
    is_complete = false;
    feedback.warn("left out " + std::string(error.what()) + "; " + error.remedy());
  });
  const Repository repository;
  Index index(store);
  std::vector<StoredRun> runs = runs_in_order(index, repository);

  if (options.json_path) {
    write_each(index, runs, *options.json_path, "", [&](const RecordText& text) {
      std::string line;
      store.try_read_record(text.id,
                            [&](const std::string& place) { line = to_json_line(text, place); });
      return line;
    });
  }
  if (options.csv_path) {
    write_each(index, runs, *options.csv_path, csv_header, [&](const RecordText& text) {
      return csv_rows_of(store.parse_record(text).value_or(Record()));
    });
  }
  if (!options.asv_folder) return {is_complete};
  take_accepted_commits(runs);
  const AsvProject project = project_of(runs, repository);
  AsvExport total;
  for (const std::vector<StoredRun>& batch : batches_for_asv(runs)) {
    const AsvExport done = export_to_asv(index.records(batch), *options.asv_folder, project);
    total = {total.files + done.files, total.without_commit + done.without_commit};
  }
  return {is_complete, total};
}

void add_to_asv(const Record& record, const std::string& folder, const std::string& project,
                const std::string& remote, const std::string& branch, const Params& stated) {
  const std::string public_remote = without_credentials(remote);
  export_to_asv({record}, folder,
                {project,
                 public_remote.empty() ? Repository().root().value_or(".") : public_remote,
                 public_remote,
                 {branch.empty() ? "HEAD" : branch},
                 stated},
                AsvNames::as_given);
}

}  // namespace hiwater
