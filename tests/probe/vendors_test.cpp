#include "probe/gpu/vendors.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "base/files/write_file.hpp"
#include "support/scratch_folder.hpp"

namespace hiwater {
namespace {

TEST(SurveyGpus, LeavesOutTheHostsCardsThatAContainerWasNotGiven) {
  const ScratchFolder folder;
  for (const int number : {0, 1}) {
    const std::string device = folder / ("0000:0" + std::to_string(number) + ":00.0");
    const std::string card = folder / ("class/drm/card" + std::to_string(number));
    make_folder(device + "/drm/renderD" + std::to_string(128 + number));
    write_file(device + "/vendor", "0x1002\n");
    make_folder(card);
    std::filesystem::create_symlink(device, card + "/device");
  }
  const GpuPaths places{.nvml_library = "/none", .sysfs = folder.path(), .dri = folder / "dri"};
  EXPECT_EQ(survey_gpus(places).visible.size(), 2);

  make_folder(folder / "dri/renderD129");
  const GpuSurvey survey = survey_gpus(places);
  EXPECT_EQ(survey.all.size(), 2);
  ASSERT_EQ(survey.visible.size(), 1);
  EXPECT_EQ(survey.visible[0]->identity().pci_address, "0000:01:00.0");
}

}  // namespace
}  // namespace hiwater
