#include "trace/gpu/device_numbers.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

/// The command's number for the worker's first GPU.
int first_gpu_of(const trace::VisibleDevices& worker, const trace::VisibleDevices& command,
                 bool uses_hip) {
  return DeviceNumbers(command, uses_hip, {}).translate({}, worker).index;
}

TEST(DeviceNumbers, CudaIgnoresTheVariablesOfAmd) {
  EXPECT_EQ(
      first_gpu_of({.cuda = {"3"}, .rocr = {"2,3"}}, {.cuda = {"2,3"}, .rocr = {"2,3"}}, false), 1);
  EXPECT_EQ(first_gpu_of({.hip = {"1"}}, {}, false), 0);
}

TEST(DeviceNumbers, HipCountsWithinTheListOfRocr) {
  EXPECT_EQ(first_gpu_of({.hip = {"0"}, .rocr = {"2,3"}}, {.rocr = {"2,3"}}, true), 0);
  EXPECT_EQ(first_gpu_of({.hip = {"1"}, .rocr = {"2,3"}}, {}, true), 3);
}

TEST(DeviceNumbers, HipPrefersItsOwnVariableToThatOfCuda) {
  EXPECT_EQ(first_gpu_of({.cuda = {"0,1"}, .hip = {"1"}}, {.cuda = {"0,1"}}, true), 1);
}

TEST(DeviceNumbers, AGpuNamedByItsUuidHasTheDriversIndex) {
  DeviceNumbers numbers({}, false,
                        {{.identity = {"nvidia", 0, "GPU-aaaa"}},
                         {.identity = {"nvidia", 1, "GPU-bbbb"}},
                         {.identity = {"amd", 1, "GPU-cccc"}}});
  EXPECT_EQ(numbers.translate({}, {.cuda = {"GPU-bbbb"}}).index, 1);
  EXPECT_EQ(numbers.translate({}, {.cuda = {"GPU-bb"}}).index, 1);
  EXPECT_EQ(numbers.translate({}, {.cuda = {"GPU-aaaa"}}).index, 0);
}

TEST(DeviceNumbers, AGpuIsTheSameByItsIndexAndByItsUuid) {
  const std::vector<DeviceResult> watched{{.identity = {"nvidia", 2, "GPU-aaaa"}},
                                          {.identity = {"nvidia", 3, "GPU-bbbb"}}};
  EXPECT_EQ(
      DeviceNumbers({.cuda = {"2,3"}}, false, watched).translate({}, {.cuda = {"GPU-bbbb"}}).index,
      1);
  EXPECT_EQ(DeviceNumbers({.cuda = {"GPU-aa,GPU-bb"}}, false, watched)
                .translate({}, {.cuda = {"3"}})
                .index,
            1);
}

TEST(DeviceNumbers, HipNumbersOnlyTheCardsThatAContainerHas) {
  DeviceNumbers numbers(
      {}, true, {{.identity = {"amd", 5, "GPU-aaaa"}}, {.identity = {"amd", 3, "GPU-bbbb"}}});
  EXPECT_EQ(numbers.translate({}, {.rocr = {"GPU-aaaa"}}).index, 0);
  EXPECT_EQ(numbers.translate({}, {.rocr = {"GPU-bbbb"}}).index, 1);
}

TEST(DeviceNumbers, MigSlicesComeAfterTheWholeGpus) {
  DeviceNumbers numbers({}, false,
                        {{.identity = {"nvidia", 0, "GPU-aaaa"}},
                         {.identity = {"nvidia", 1, "MIG-bbbb"}},
                         {.identity = {"nvidia", 1, "MIG-cccc"}}});
  EXPECT_EQ(numbers.translate({}, {.cuda = {"MIG-bbbb"}}).index, 2);
  EXPECT_EQ(numbers.translate({}, {.cuda = {"MIG-cccc"}}).index, 3);
  EXPECT_EQ(numbers.translate({}, {.cuda = {"MIG-bbbb"}}).index, 2);
}

TEST(DeviceNumbers, AnUnknownUuidIsNotTakenForTheFirstGpu) {
  EXPECT_EQ(first_gpu_of({.cuda = {"GPU-bbbb"}}, {}, false), 1);
}

}  // namespace
}  // namespace hiwater
