#include "phases/names.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <memory>
#include <string>

namespace hiwater::phases {
namespace {

std::string fold(const std::string& name, Numbers numbers = Numbers::standalone) {
  return folded(name, numbers).data();
}

TEST(Folded, DropsNumbersThatStandApart) {
  for (const char* name : {"step 17", "step_17", "step-17", "step #17", "step=17", "step 3/10",
                           "step[17]", "step (17)", "17: step", "step 0x7f3a", "step 1.5",
                           "step e3b0c44298fc", "step f81d4fae-7dec-11d0-a765-00a0c91e6bf6"})
    EXPECT_EQ(fold(name), "step") << name;
  EXPECT_EQ(fold("epoch 3 step 17"), "epoch step");
  EXPECT_EQ(fold("layers.3.attention"), "layers.attention");
  EXPECT_EQ(fold("17"), "#");
  EXPECT_EQ(fold(""), "?");
}

TEST(Folded, KeepsDigitsOfAWordUntilToldOtherwise) {
  for (const char* name : {"conv2", "fp16 matmul", "2d pass", "sha256", "deadbeef", "decade20th"})
    EXPECT_EQ(fold(name), name);
  EXPECT_EQ(fold("step17", Numbers::all), "step");
}

TEST(Folded, FitsAndLeavesNoDigitWhateverTheText) {
  EXPECT_TRUE(rc::check([](const std::string& name) {
    RC_ASSERT(folded(name + name + name, Numbers::standalone).back() == '\0');
    RC_ASSERT(fold(name, Numbers::all).find_first_of("0123456789") == std::string::npos);
  }));
}

TEST(NodeFor, GivesOneNodeToANameUnderOneParentUntilTheBoardIsFull) {
  const auto board = std::make_unique<PhaseTable>();
  const NodeId step = node_for(*board, no_node, "step");
  EXPECT_EQ(node_for(*board, no_node, "step"), step);
  NodeId last = step;
  for (std::size_t made = 2; made < board->nodes.size(); ++made)
    last = node_for(
        *board, step,
        std::string{char('g' + made % 20), char('g' + made / 20 % 20), char('A' + made / 400)});
  EXPECT_EQ(last, board->nodes.size() - 1);
  EXPECT_FALSE(board->has_dropped);
  EXPECT_EQ(node_for(*board, last, "in"), no_node);
  EXPECT_TRUE(board->has_dropped);
  EXPECT_EQ(node_for(*board, no_node, "step 3"), step);
}

TEST(NodeFor, GivesNumberedNamesNodesUntilTheirFamilyIsFull) {
  const auto table = std::make_unique<PhaseTable>();
  const NodeId first = node_for(*table, no_node, "step 0");
  EXPECT_NE(node_for(*table, no_node, "step 1"), first);
  for (int step = 2; step < 1000; ++step) node_for(*table, no_node, "step " + std::to_string(step));
  EXPECT_EQ(node_for(*table, no_node, "step 1000"), node_for(*table, no_node, "step"));
  EXPECT_EQ(table->node_count(), max_family_members + 2);
}

TEST(NodeFor, GoesNoDeeperThanARecordCanBeRead) {
  const auto board = std::make_unique<PhaseTable>();
  NodeId last = no_node;
  for (std::uint32_t depth = 1; depth <= max_depth; ++depth) last = node_for(*board, last, "in");
  EXPECT_FALSE(board->has_dropped);
  EXPECT_EQ(node_for(*board, last, "in"), no_node);
  EXPECT_TRUE(board->has_dropped);
}

}  // namespace
}  // namespace hiwater::phases
