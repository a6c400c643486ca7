#include "record/profile.hpp"

namespace hiwater {

void Profile::add(const std::string& kind, const Stack& stack, double value) {
  const StackTree::Node node = stacks_.intern(stack);
  const auto [entry, is_new] = row_by_key_.try_emplace({node, kind}, rows_.size());
  if (is_new) rows_.push_back({kind, node});
  rows_[entry->second].value += value;
}

}  // namespace hiwater
