#include "inject/core/sorted_addresses.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace hiwater::inject {
namespace {

TEST(SortedAddresses, AgreesWithASetThroughRandomChanges) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  SortedAddresses addresses;
  std::set<std::uintptr_t> expected{0};
  for (int step = 0; step < 20'000; ++step) {
    const std::uintptr_t address = 1 + random() % 3000;
    if (expected.insert(address).second) {
      ASSERT_TRUE(addresses.insert(address));
    } else {
      expected.erase(address);
      addresses.erase(address);
    }
    const std::uintptr_t limit = 1 + random() % 3001;
    ASSERT_EQ(addresses.highest_below(limit), *std::prev(expected.lower_bound(limit)));
  }
}

}  // namespace
}  // namespace hiwater::inject
