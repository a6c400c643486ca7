#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "record/stack.hpp"

namespace hiwater {

/// Where an amount comes from, by call stack. It explains a result's figures, and is never judged
/// in their place.
class Profile {
 public:
  struct Row {
    std::string kind;  ///< What sort of amount it is, if the profile has several.
    StackTree::Node stack = StackTree::empty_stack;
    double value = 0;
  };

  /// `quantity` is what the values are, as a record's JSON names it: "bytes", say.
  Profile(std::string name, std::string quantity)
      : name_(std::move(name)), quantity_(std::move(quantity)) {}

  /// Amounts of one kind and one stack add up to one row.
  void add(const std::string& kind, const Stack& stack, double value);

  const std::string& name() const { return name_; }
  const std::string& quantity() const { return quantity_; }
  const StackTree& stacks() const { return stacks_; }

  /// In the order in which each first came.
  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::string name_;
  std::string quantity_;
  StackTree stacks_;
  std::vector<Row> rows_;
  std::map<std::pair<StackTree::Node, std::string>, std::size_t> row_by_key_;
};

}  // namespace hiwater
