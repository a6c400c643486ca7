#include "inject/host/sampler.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>

#include "base/text/units.hpp"
#include "trace/lines/site.hpp"

namespace hiwater {
namespace {

TEST(Sampler, WeighsEachSizeWithoutBiasThoughTheyComeInStep) {
  constexpr std::array<std::size_t, 4> sizes{32, 4064, 28 * kib, 96 * kib};  // One stratum in all.
  constexpr int rounds = 2'000'000;
  inject::Sampler sampler;
  std::array<double, sizes.size()> weights{};
  std::int64_t now = 0;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t kind = 0; kind < sizes.size(); ++kind) {
      if (!sampler.try_skip(sizes[kind]))
        weights[kind] += sampler.choose(sizes[kind], [&] { return ++now; }).weight;
    }
  }
  for (std::size_t kind = 0; kind < sizes.size(); ++kind) {
    const double truth = double(sizes[kind]) * rounds;
    EXPECT_NEAR(weights[kind], truth, 6 * std::sqrt(truth * inject::Sampler::min_stratum_bytes));
  }
  EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 128.0 * kib * rounds,
              256 * kib);
}

TEST(Sampler, LetsNoLargeBlockPass) {
  inject::Sampler sampler;
  std::int64_t now = 0;
  for (int round = 0; round < 1000; ++round) {
    if (!sampler.try_skip(50'000)) sampler.choose(50'000, [&] { return ++now; });
    sampler.add_overhead(1);
    ASSERT_FALSE(sampler.try_skip(mib));
    const auto choice = sampler.choose(mib, [&] { return ++now; });
    ASSERT_TRUE(choice.is_chosen && choice.weight == 0);
  }
}

TEST(SiteIn, PrefersTheUsersLineAndThenALibrarysOwn) {
  const StackFrame kernel{.function = "at::empty", .module = "/v/site-packages/torch/libtorch.so"};
  const StackFrame library{"forward", "/v/lib/python3.12/site-packages/torch/nn/linear.py", 9};
  const StackFrame generated{"__init__", "<string>", 3};
  const StackFrame own{"<module>", "/home/train.py", 58};
  const StackFrame launcher{"<module>", "/v/bin/pytest", 8};
  EXPECT_EQ(site_in({kernel, generated, library, own}), 3);
  EXPECT_EQ(site_in({kernel, generated, library, launcher}), 2);
  EXPECT_EQ(site_in({kernel, library, {"<module>", "<string>", 1}}), 2);
  EXPECT_EQ(site_in({{"std::vector::resize", "/usr/include/c++/12/vector", 7, "/app"},
                     {"main", "/home/app.cpp", 4, "/app"}}),
            1);
  const StackFrame graph{"_fn", "/v/site-packages/torch/_dynamo/eval_frame.py", 1653};
  EXPECT_EQ(site_in({kernel, graph, {"compiled", "/home/train.py", 4}, own}), 3);
  EXPECT_EQ(site_in({{"__pyx_pf_4fast_pad", "/home/fast.c", 2900, "/home/fast.so"}, own}), 1);
  EXPECT_EQ(site_in({}), std::nullopt);
}

}  // namespace
}  // namespace hiwater
