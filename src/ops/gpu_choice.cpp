#include "ops/gpu_choice.hpp"

#include "measure/gpu/patience.hpp"

namespace hiwater {

GpuChoice find_and_choose_gpus(const std::string& wanted) {
  const GpuSurvey survey = wanted == "none" ? GpuSurvey{} : survey_gpus_patiently();
  // The warnings are about what a program sees by default.
  return {survey.all, choose_gpus(survey, wanted),
          wanted.empty() ? survey.warnings : std::vector<std::string>()};
}

}  // namespace hiwater
