#include "record/record.hpp"

#include <set>

#include "base/text/text.hpp"

namespace hiwater {

bool is_same_code(const std::optional<Commit>& a, const std::optional<Commit>& b) {
  return a && b ? a->hash == b->hash && a->dirty == b->dirty : !a && !b;
}

std::string place_of(const Machine& machine, const Params& environment) {
  return environment.empty() ? machine.name : machine.name + " " + describe(environment);
}

std::string devices_of(const Record& record, const Result& result) {
  std::set<std::string> names;
  for (const DeviceResult& device : result.devices) names.insert(device.identity.name);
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
