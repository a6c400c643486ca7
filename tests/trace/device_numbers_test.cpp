#include "trace/gpu/device_numbers.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

/// The command's number for the worker's first GPU.
int first_gpu_of(const trace::VisibleDevices& worker, const trace::VisibleDevices& command,
                 bool uses_hip) {
  return DeviceNumbers(command, uses_hip).translate({}, worker).index;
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

}  // namespace
}  // namespace hiwater
