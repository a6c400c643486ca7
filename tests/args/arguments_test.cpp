#include <gtest/gtest.h>

#include <stdexcept>

#include "cli/args/arguments.hpp"

namespace hiwater {
namespace {

TEST(Arguments, ReadsAValueByItsOptionsTypeAndKnowsNoOthers) {
  constexpr DurationOption time{{"time", "DURATION", ""}};
  constexpr Switch quiet{{"quiet", nullptr, ""}};
  const Arguments arguments("x", {time, quiet}, Operands::none, {"--time=1s", "--time", "2min"});
  EXPECT_EQ(arguments.get(time), 120);
  EXPECT_FALSE(arguments.has(quiet));
  EXPECT_THROW(arguments.has(Switch{{"typo", nullptr, ""}}), std::logic_error);
}

}  // namespace

}  // namespace hiwater
