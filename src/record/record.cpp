#include "record/record.hpp"

#include <array>
#include <set>

#include "base/text.hpp"
#include "stats/summary.hpp"

namespace hiwater {

const Metric* find_metric(const std::vector<Metric>& metrics, std::string_view name) {
  for (const Metric& metric : metrics) {
    if (metric.name == name) return &metric;
  }
  return nullptr;
}

void pool_metric(Metric& into, const Metric& more) {
  if (into.samples.empty()) into.samples = {into.value.value()};
  into.samples.insert(into.samples.end(), more.samples.begin(), more.samples.end());
  if (more.samples.empty()) into.samples.push_back(more.value.value());
  into.value = stats::median(into.samples);
  into.statistics.clear();
}

const char* name_of(Status status) {
  return std::array{"ok", "failed", "skipped"}.at(static_cast<std::size_t>(status));
}

std::string describe(const Params& params) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : params) pairs.push_back(join({name, value}, "="));
  return join(pairs, " ");
}

std::string title_of(const Result& result) {
  return result.params.empty() ? result.name : result.name + " " + describe(result.params);
}

std::string case_key(const Result& result) {
  return Params::key_part(result.name) + Params::key_part(result.params.key());
}

bool is_same_code(const std::optional<Commit>& a, const std::optional<Commit>& b) {
  return a && b ? a->hash == b->hash && a->dirty == b->dirty : !a && !b;
}

std::string place_of(const Machine& machine, const Params& environment) {
  return environment.empty() ? machine.name : machine.name + " " + describe(environment);
}

std::string devices_of(const Record& record, const Result& result) {
  std::set<std::string> names;
  for (const DeviceResult& device : result.devices) names.insert(device.name);
  if (names.empty()) names.insert(record.machine.gpus.begin(), record.machine.gpus.end());
  return join({names.begin(), names.end()}, ", ");
}

std::string setup_key(const Record& record) {
  const Machine& machine = record.machine;
  std::string key;
  for (const std::string& part : {machine.name, machine.arch, machine.cpu, join(machine.gpus, ","),
                                  record.environment.key()}) {
    key += Params::key_part(part);
  }
  return key;
}

}  // namespace hiwater
