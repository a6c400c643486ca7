#include "formats/exports/asv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/files/read_file.hpp"
#include "base/files/text_stream.hpp"
#include "base/files/write_file.hpp"
#include "base/json/writer.hpp"
#include "base/text/text.hpp"
#include "formats/asv/lock.hpp"
#include "formats/asv/result_file.hpp"
#include "record/remote.hpp"

namespace hiwater {
namespace {

std::string new_configuration(const AsvProject& project) {
  json::Writer out;
  out.object([&] {
    out.field("version", 1);
    out.field("project", project.name);
    out.field("repo", project.repository);
    out.field("dvcs", "git");
    out.key("branches").array(project.branches);
    if (project.remote.starts_with("http"))
      out.field("show_commit_url", commit_page_prefix(project.remote));
    out.field("results_dir", "results");
    out.field("html_dir", "html");
  });
  return out.line();
}

bool is_plain_json(const std::string& text) try {
  return json::Document(text, "").root().kind() == json::Node::Kind::object;
} catch (const Error&) {
  return false;
}

void add_branches(const std::string& path, const json::Node& configuration,
                  const AsvProject& project) {
  // Without a list, asv follows a default branch, whose name depends on where it runs. A new list
  // would replace that branch. In a list, null stands for it.
  const auto listed = configuration.find("branches");
  if (!listed) return;
  std::vector<std::optional<std::string>> branches;
  for (const json::Node& branch : listed->items())
    branches.push_back(branch.is_null() ? std::nullopt : std::optional(branch.label()));
  const std::size_t known = branches.size();
  for (const std::string& branch : project.branches) {
    if (branch != "HEAD" && std::find(branches.begin(), branches.end(), branch) == branches.end())
      branches.emplace_back(branch);
  }
  if (branches.size() == known) return;
  json::Writer out;
  out.object([&] {
    for (const auto& [key, value] : configuration.members()) {
      if (key != "branches") out.key(key).raw(value.as_json());
    }
    out.key("branches").array(branches);
  });
  write_file(path, out.line());
}

/// Creates asv.conf.json or adds the project's branches to it. Returns the results folder.
std::string update_configuration(const std::string& folder, const AsvProject& project) {
  const std::string path = folder + "/asv.conf.json";
  // The user named the results folder itself, which needs no configuration file.
  if (!path_exists(path) && path_exists(folder + "/benchmarks.json")) return folder;
  if (!path_exists(path)) write_file(path, new_configuration(project));

  const std::string text = read_text_file(path, mib);
  const json::Document document(text, path, json::Document::Dialect::with_comments);
  // A file with comments is hand-written. Rewriting would lose them, so it is only read.
  if (is_plain_json(text)) add_branches(path, document.root(), project);
  const auto given = document.root().find("results_dir");
  const std::string named = given ? given->label() : "results";
  return named.starts_with('/') ? named : folder + "/" + named;
}

std::string benchmarks_json(const AsvBenchmarks& listed) {
  json::Writer out;
  out.object([&] {
    for (const auto& entry : listed) {
      const AsvBenchmark& benchmark = entry.second;
      out.key(entry.first).object([&] {
        out.field("name", entry.first);
        out.field("type", benchmark.type);
        out.field("unit", benchmark.unit);
        out.key("version").raw(benchmark.version.empty() ? "null" : benchmark.version);
        out.key("param_names").array(benchmark.param_names);
        out.key("params").array(benchmark.params, [&](const auto& values) { out.array(values); });
        for (const auto& [key, value] : benchmark.other_members) out.key(key).raw(value);
      });
    }
    out.field("version", 2);
  });
  return out.line();
}

std::string environment_name(const Record& record) {
  if (const std::string* name = record.environment.find("name")) return safe_file_name(*name);
  std::vector<std::string> parts;
  for (const auto& [key, value] : record.environment)
    parts.push_back((key == "python" ? "py" : key) + value);
  return safe_file_name(parts.empty() ? "hiwater" : join(parts, "-"));
}

struct PlannedFile {
  const Record* context;
  std::string machine;
  std::string environment;
  std::vector<AsvCell> cells;
};

/// The first record to mention a benchmark defines its entry in benchmarks.json. Records imported
/// from ASV therefore go first, newest first, since asv ignores every version but the listed one.
std::vector<const Record*> in_listing_order(const std::vector<Record>& records) {
  std::vector<const Record*> order;
  for (const Record& record : records) {
    if (record.commit) order.push_back(&record);
  }
  const auto is_from_asv = [](const Record* record) { return record->source.has_asv_names(); };
  std::reverse(order.begin(), std::stable_partition(order.begin(), order.end(), is_from_asv));
  return order;
}

/// Assigns records to result files, keyed by relative path. If different set-ups or commits would
/// share a path, the later environment names get a suffix: -2, -3, ….
std::map<std::string, PlannedFile> plan_files(const std::vector<Record>& records, AsvNames names,
                                              AsvBenchmarks& listed, AsvLock& lock) {
  std::map<std::string, PlannedFile> files;
  for (const Record* record : in_listing_order(records)) {
    const std::string machine = safe_file_name(record->machine.name);
    const auto is_same_commit_and_setup = [&](const PlannedFile& file) {
      return file.context->commit->hash == record->commit->hash &&
             setup_key(*file.context) == setup_key(*record);
    };
    for (int suffix = 1;; ++suffix) {
      const std::string environment =
          environment_name(*record) + (suffix > 1 ? fmt::format("-{}", suffix) : "");
      const std::string path = fmt::format(
          "{}/{}-{}.json", machine, safe_file_name(record->commit->hash.substr(0, 8)), environment);
      PlannedFile& file =
          files.try_emplace(path, PlannedFile{record, machine, environment}).first->second;
      if (!is_same_commit_and_setup(file)) continue;
      for (AsvCell& cell : asv_cells_of(*record, names, listed))
        file.cells.push_back(std::move(cell));
      break;
    }
    lock.renew();
  }
  return files;
}

/// Creates machine.json from `facts`. An existing file keeps its own facts. In both cases, memory
/// sizes that the caller gave in `stated` take precedence.
void update_machine_json(const std::string& folder, Params facts, const Params& stated,
                         const std::string& temporary_folder) {
  const std::string path = folder + "/machine.json";
  bool needs_writing = !path_exists(path);
  if (!needs_writing) {
    facts = {};
    const json::Document known(read_text_file(path, mib), path);
    for (const auto& [key, value] : known.root().members()) facts[key] = value.label();
  }
  for (const char* key : {"ram", "gpuRam"}) {
    const std::string* size = stated.find(key);
    if (size && std::exchange(facts[key], *size) != *size) needs_writing = true;
  }
  if (!needs_writing) return;
  make_folder(folder);
  json::Writer out;
  out.object([&] {
    for (const auto& [key, value] : facts) {
      if (key != "version") out.field(key, value);
    }
    out.field("version", 1);
  });
  write_file(path, out.line(), temporary_folder);
}

/// The fields of machine.json for asvdb, which requires each of these and has no "os".
Params asvdb_machine_facts(const Machine& machine, const AsvdbSeries& series) {
  return {{"arch", machine.arch},
          {"cpu", machine.cpu},
          {"gpu", *series.params.find("gpu")},
          {"machine", *series.params.find("machine")},
          {"ram", machine.memory ? std::to_string(*machine.memory) : ""},
          {"gpuRam", ""}};
}

}  // namespace

AsvExport export_to_asv(const std::vector<Record>& records, const std::string& folder,
                        const AsvProject& project, AsvNames names) {
  make_folder(folder);
  AsvLock lock(folder);
  const std::string results = update_configuration(folder, project);
  make_folder(results);
  const std::string listing = results + "/benchmarks.json";
  AsvBenchmarks listed;
  if (path_exists(listing))
    listed = read_asv_benchmarks(
        json::Document(read_text_file(listing, max_input_bytes), listing).root());

  const std::map<std::string, PlannedFile> files = plan_files(records, names, listed, lock);
  // Write benchmarks.json first, since asv ignores a result that is not listed there.
  write_file(listing, benchmarks_json(listed));
  for (const auto& [name, planned] : files) {
    const Machine& machine = planned.context->machine;
    const auto series = names == AsvNames::as_given
                            ? find_asvdb_series(results, machine, project.stated)
                            : std::nullopt;
    const std::string path =
        join({results, series ? series->file_name(planned.context->commit->hash) : name}, "/");
    AsvResultFile file;
    if (path_exists(path))
      file.load(json::Document(read_text_file(path, max_input_bytes), path).root(), listed);
    for (const AsvCell& cell : planned.cells) file.add(cell, listed.at(cell.benchmark));
    // Temporary files stay out of the machine's folder, where asvdb reads every file as a result.
    update_machine_json(path.substr(0, path.rfind('/')),
                        series ? asvdb_machine_facts(machine, *series)
                               : asv_machine_facts(machine, planned.machine),
                        project.stated, results);
    write_file(path,
               file.to_json(*planned.context, planned.machine, planned.environment,
                            series ? &*series : nullptr),
               results);
    lock.renew();
  }
  const auto lacks_commit = [](const Record& record) { return !record.commit; };
  return {static_cast<int>(files.size()),
          static_cast<int>(std::count_if(records.begin(), records.end(), lacks_commit))};
}

}  // namespace hiwater
