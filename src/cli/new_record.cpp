#include "cli/new_record.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "base/write_file.hpp"
#include "cli/args/output.hpp"
#include "history/store.hpp"
#include "probe/git/repository.hpp"
#include "probe/host/machine.hpp"
#include "record/record_json.hpp"

namespace hiwater {

Record new_record(const Gpus& gpus) {
  Record record{unix_seconds(), describe_host(), current_commit()};
  add_gpus(record.machine, gpus);
  return record;
}

void add_gpus(Machine& machine, const Gpus& gpus) {
  for (const auto& gpu : gpus) machine.gpus.push_back(gpu->identity().name);
  if (!gpus.empty()) machine.gpu_driver = gpus.front()->identity().driver_version;
}

Params params_in(const Arguments& arguments) {
  Params params;
  for (const std::string& typed : arguments.all("param")) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw Error(fmt::format("--param: '{}' is not KEY=VALUE", typed), "for example, batch=32");
    }
    if (params.find(typed.substr(0, equals))) {
      throw Error(fmt::format("--param: '{}' is given twice", typed.substr(0, equals)),
                  "one run has one value of each parameter");
    }
    params[typed.substr(0, equals)] = typed.substr(equals + 1);
  }
  return params;
}

RecordOutlets::RecordOutlets(const Arguments& arguments)
    : json_path_(arguments.text("json")),
      saves_(arguments.has("save")),
      database_(arguments.text("db")) {
  if (json_path_) require_writable(*json_path_);
  if (saves_) Store::open(database_, Store::IfAbsent::create);
}

bool RecordOutlets::send(const Record& record) const {
  const auto attempt = [](auto step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      tell(error);
      return false;
    }
  };
  const bool written = !json_path_ || attempt([&] { write_file(*json_path_, to_json(record)); });
  const bool saved =
      !saves_ || attempt([&] { Store::open(database_, Store::IfAbsent::create).add(record); });
  if (!written || !saved)
    tell("Here is the record, which `hiwater import` reads:\n" + to_json(record));
  return written && saved;
}

}  // namespace hiwater
