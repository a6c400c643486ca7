#include "ops/devices/gpu_choice.hpp"

#include <algorithm>

#include "measure/gpu/timeouts.hpp"
#include "probe/gpu/visible_list.hpp"

namespace hiwater {

GpuChoice find_and_choose_gpus(const std::string& wanted) {
  const GpuSurvey survey = wanted == "none" ? GpuSurvey{} : survey_gpus_with_timeout();
  Gpus hidden = wanted.empty() ? expand_into_slices(survey.all) : Gpus();
  std::erase_if(hidden, [&](const auto& gpu) {
    return std::ranges::any_of(survey.visible, [&](const auto& seen) {
      return seen->identity().index == gpu->identity().index &&
             seen->memory_id() == gpu->memory_id();
    });
  });
  // The survey's warnings concern the default selection, so an explicit choice drops them.
  return {survey.all, choose_gpus(survey, wanted),
          wanted.empty() ? survey.warnings : std::vector<std::string>(), hidden};
}

}  // namespace hiwater
