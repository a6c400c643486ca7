#include "history/across_cpus.hpp"

#include <algorithm>
#include <map>

#include "history/base_branch.hpp"
#include "history/series.hpp"

namespace hiwater {
namespace {

enum class MetricSubset { all, without_memory, memory };

void keep_subset(Result& result, MetricSubset subset) {
  std::erase_if(result.metrics, [&](const Metric& metric) {
    return (metric.unit == unit::bytes) != (subset == MetricSubset::memory);
  });
  for (Result& phase : result.phases) keep_subset(phase, subset);
}

/// For the memory subset, the CPU model is cleared so that all models share one set-up key.
Record subset_of(Record record, MetricSubset subset) {
  if (subset == MetricSubset::all) return record;
  for (Result& result : record.results) keep_subset(result, subset);
  if (subset == MetricSubset::without_memory) return record;
  record.machine.cpu.clear();
  std::erase_if(record.results, [](const Result& result) { return result.status != Status::ok; });
  return record;
}

std::string setup_key_ignoring_cpu(const Record& record) {
  return setup_key(subset_of({.machine = record.machine, .environment = record.environment},
                             MetricSubset::memory));
}

bool has_had_other_cpus(const std::vector<StoredRun>& runs, const std::vector<Record>& newest) {
  std::map<std::string, std::string> cpus;
  for (const Record& record : newest) cpus[setup_key_ignoring_cpu(record)] = record.machine.cpu;
  return std::ranges::any_of(runs, [&](const StoredRun& run) {
    const auto newest_cpu = cpus.find(setup_key_ignoring_cpu(run.heading));
    return newest_cpu != cpus.end() && newest_cpu->second != run.heading.machine.cpu;
  });
}

void add_subset(RecentHistory& recent, Index& index, std::vector<StoredRun> runs,
                std::vector<Record> newest, MetricSubset subset) {
  for (Record& record : newest) record = subset_of(std::move(record), subset);
  if (subset == MetricSubset::memory) {
    for (StoredRun& run : runs) run.heading.machine.cpu.clear();
  }
  HistoryBuilder builder;
  index.read_figures(recent_runs(runs, newest), [&](const Record& record) {
    subset == MetricSubset::all ? builder.add(record) : builder.add(subset_of(record, subset));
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
    add_subset(recent, index, runs, newest, MetricSubset::without_memory);
    add_subset(recent, index, runs, newest, MetricSubset::memory);
  } else {
    add_subset(recent, index, runs, newest, MetricSubset::all);
  }
  return recent;
}

}  // namespace hiwater
