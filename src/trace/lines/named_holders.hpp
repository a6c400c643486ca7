#pragma once

#include <set>

#include "record/profiles/profile.hpp"
#include "trace/lines/shares.hpp"
#include "trace/lines/site.hpp"
#include "trace/stack_reader.hpp"

namespace hiwater {

/// Turns holders into the rows of profiles.
class NamedHolders {
 public:
  NamedHolders(StackReader& stacks, const Labels& labels) : stacks_(stacks), labels_(labels) {}

  /// Naming native frames takes time, so under Python only the stacks that are given here have
  /// them.
  void look_closely_at(trace::Offset stack) { close_.insert(stack); }

  /// How much of its stack a row has.
  enum class Detail { whole, from_the_site, site_alone };

  Profile::Row& add(Profile& profile, const Holder& holder, double value, Detail detail);

  const Stack& stack_of(const Holder& holder) { return named(holder.stack).stack; }

  /// Naming takes time, so of a list's holders only this many get it by themselves.
  static constexpr std::size_t most_named = 3000;

  /// For the others: the first holder of the same line.
  Holder stand_in_for(const Holder& holder);

  /// Equal for holders of one kind and one line.
  std::string line_of(const Holder& holder);

  /// Largest first, in whole amounts that add up to `total`, the last row being the rest. A row's
  /// value is its amount divided by `scale`.
  void fill(Profile& profile, const Shares& shares, double total, double scale = 1);

  /// At those that have a good part of them, and at least `least`.
  void look_closely_at_the_largest(const Shares& shares, double least = 0);

 private:
  struct Named {
    Stack stack;
    std::optional<std::size_t> site;
  };
  const Named& named(trace::Offset stack);

  StackReader& stacks_;
  const Labels& labels_;
  SourceLines sources_;
  std::set<trace::Offset> close_;
  std::map<trace::Offset, Named> named_;
  std::unordered_map<trace::Offset, FrameCategory> categories_;  // By frame, as is the next.
  std::unordered_map<trace::Offset, trace::Offset> stand_ins_;
};

std::vector<std::pair<Holder, Share>> largest_first(const Shares& shares);

}  // namespace hiwater
