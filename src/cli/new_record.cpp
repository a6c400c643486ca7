#include "cli/new_record.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "probe/host/git.hpp"
#include "probe/host/machine.hpp"

namespace hiwater {

Record new_record(const Gpus& gpus) {
  Record record{unix_seconds(), describe_host(), current_commit()};
  for (const auto& gpu : gpus) record.machine.gpus.push_back(gpu->identity().name);
  if (!gpus.empty()) record.machine.gpu_driver = gpus.front()->identity().driver_version;
  return record;
}

std::map<std::string, std::string> params_in(const Arguments& arguments) {
  std::map<std::string, std::string> params;
  for (const std::string& typed : arguments.all("param")) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw Error(fmt::format("--param: '{}' is not KEY=VALUE", typed), "for example, batch=32");
    }
    if (!params.emplace(typed.substr(0, equals), typed.substr(equals + 1)).second) {
      throw Error(fmt::format("--param: '{}' is given twice", typed.substr(0, equals)),
                  "one run has one value of each parameter");
    }
  }
  return params;
}

}  // namespace hiwater
