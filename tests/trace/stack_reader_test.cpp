#include "trace/symbols/stack_reader.hpp"

#include <gtest/gtest.h>

namespace hiwater {
namespace {

const StackFrame own{.function = "main", .module = "/bin/app"};
const StackFrame libc{.function = "__libc_start_main", .module = "/lib64/libc.so.6"};
const StackFrame unnamed{.module = "/bin/app"};
const StackFrame cut{.function = "(cut)"};

std::string outermost_of(Stack stack) {
  drop_start_up(stack);
  return stack.back().function;
}

TEST(StartUp, IsDroppedWithoutANameOrAnUnwindTable) {
  EXPECT_EQ(outermost_of({own, libc, unnamed}), "main");
  EXPECT_EQ(outermost_of({own, libc, unnamed, cut}), "main");
}

TEST(StartUp, ACutElsewhereStays) { EXPECT_EQ(outermost_of({own, unnamed, cut}), "(cut)"); }

}  // namespace
}  // namespace hiwater
