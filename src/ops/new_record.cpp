#include "ops/new_record.hpp"

#include "base/if_known.hpp"
#include "base/system/clock.hpp"
#include "probe/git/repository.hpp"
#include "probe/host/machine.hpp"

namespace hiwater {

Record new_record(const Gpus& gpus, const Feedback& feedback) {
  const Repository repository;
  Record record{unix_seconds(), describe_machine(gpus), if_known(repository.checked_out())};
  if (const auto git_warning = repository.git_warning()) feedback.warn(*git_warning);
  return record;
}

Machine describe_machine(const Gpus& gpus) {
  Machine machine = describe_host();
  for (const auto& gpu : gpus) machine.gpus.push_back(gpu->identity().name);
  if (!gpus.empty()) machine.gpu_driver = gpus.front()->identity().driver_version;
  return machine;
}

}  // namespace hiwater
