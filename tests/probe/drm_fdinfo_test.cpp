#include "probe/gpu/drm_fdinfo.hpp"

#include <gmock/gmock.h>

#include "probe/gpu/drm_clients.hpp"

namespace hiwater {
namespace {

using testing::ElementsAre;
using testing::Pair;

DrmClient client_with(const std::string& lines) {
  return parse_fdinfo("pos:\t0\ndrm-driver:\tany\ndrm-client-id:\t1\n" + lines).value();
}

TEST(ParseFdinfo, PassesOverOtherDescriptors) {
  EXPECT_FALSE(parse_fdinfo("pos:\t0\nflags:\t02\n"));
}

TEST(ParseFdinfo, TakesOneSizeARegionInAnyUnit) {
  const DrmClient client = client_with(
      "drm-total-vram:\t9 MiB\ndrm-resident-vram:\t2048 KiB\ndrm-memory-vram: \t2 MiB\n"
      "drm-shared-vram:\t1 MiB\ndrm-total-gtt:\t4096\ndrm-total-cycles-rcs:\t77\n"
      "drm-resident-bad:\t-3\ndrm-resident-odd:\t5 furlongs\n");
  EXPECT_THAT(client.resident, ElementsAre(Pair("gtt", 4096), Pair("vram", 2 * mib)));
  EXPECT_EQ(processes_among({client}, false).at(0).bytes.value(), 2 * mib);
  EXPECT_EQ(processes_among({client}, true).at(0).bytes.value(), 2 * mib + 4096);
}

TEST(EngineLoad, DividesByCapacityAndTakesTheBusiestEngine) {
  const auto at = [](const char* render, const char* video) {
    return client_with(std::string("drm-engine-render:\t") + render + " ns\ndrm-engine-video:\t" +
                       video + " ns\ndrm-engine-capacity-video:\t2\n");
  };
  EngineLoad load;
  EXPECT_FALSE(load.percent_since_last(1, {at("0", "0")}));
  EXPECT_EQ(load.percent_since_last(2, {at("250000000", "1000000000")}), 50);
  EXPECT_EQ(load.percent_since_last(3, {at("100", "1000000000")}), 0);  // A dip.
  EXPECT_EQ(load.percent_since_last(4, {at("500000000", "1000000000")}), 25);
}

TEST(EngineLoad, UsesCyclesWhereThereAreNoTimes) {
  EngineLoad load;
  load.percent_since_last(1, {client_with("drm-cycles-ccs:\t100\ndrm-total-cycles-ccs:\t1000\n")});
  EXPECT_EQ(load.percent_since_last(
                9, {client_with("drm-cycles-ccs:\t850\ndrm-total-cycles-ccs:\t2000\n")}),
            75);
}

}  // namespace
}  // namespace hiwater
