#include "history/across_cpus.hpp"

#include <algorithm>
#include <map>

#include "history/base_branch.hpp"
#include "history/series.hpp"

namespace hiwater {
namespace {

enum class Part { whole, without_memory, memory };

void keep_part(Result& result, Part part) {
  std::erase_if(result.metrics, [&](const Metric& metric) {
    return (metric.unit == unit::bytes) != (part == Part::memory);
  });
  for (Result& phase : result.phases) keep_part(phase, part);
}

Record part_of(Record record, Part part) {
  if (part == Part::whole) return record;
  for (Result& result : record.results) keep_part(result, part);
  if (part == Part::without_memory) return record;
  record.machine.cpu.clear();
  std::erase_if(record.results, [](const Result& result) { return result.status != Status::ok; });
  return record;
}

std::string key_on_any_cpu(const Record& record) {
  return setup_key(
      part_of({.machine = record.machine, .environment = record.environment}, Part::memory));
}

bool has_had_other_cpus(const std::vector<StoredRun>& runs, const std::vector<Record>& newest) {
  std::map<std::string, std::string> cpus;
  for (const Record& record : newest) cpus[key_on_any_cpu(record)] = record.machine.cpu;
  return std::ranges::any_of(runs, [&](const StoredRun& run) {
    const auto own = cpus.find(key_on_any_cpu(run.heading));
    return own != cpus.end() && own->second != run.heading.machine.cpu;
  });
}

void add_part(RecentHistory& recent, Index& index, std::vector<StoredRun> runs,
              std::vector<Record> newest, Part part) {
  for (Record& record : newest) record = part_of(std::move(record), part);
  if (part == Part::memory) {
    for (StoredRun& run : runs) run.heading.machine.cpu.clear();
  }
  HistoryBuilder builder;
  index.read_figures(recent_runs(runs, newest), [&](const Record& record) {
    part == Part::whole ? builder.add(record) : builder.add(part_of(record, part));
  });
  builder.add_as_one_state(newest);
  std::ranges::move(std::move(builder).finish(), std::back_inserter(recent.history));
  std::ranges::move(newest, std::back_inserter(recent.newest));
}

}  // namespace

RecentHistory recent_history(Index& index, const std::vector<StoredRun>& runs,
                             const std::vector<Record>& newest) {
  RecentHistory recent;
  if (has_had_other_cpus(runs, newest)) {
    add_part(recent, index, runs, newest, Part::without_memory);
    add_part(recent, index, runs, newest, Part::memory);
  } else {
    add_part(recent, index, runs, newest, Part::whole);
  }
  return recent;
}

}  // namespace hiwater
