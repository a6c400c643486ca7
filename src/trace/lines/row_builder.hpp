#pragma once

#include <set>

#include "record/profiles/profile.hpp"
#include "trace/lines/shares.hpp"
#include "trace/lines/site.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {

/// Symbolizes holders' stacks, and turns the holders into the rows of profiles.
class RowBuilder {
 public:
  RowBuilder(StackReader& stacks, const Labels& labels) : stacks_(stacks), labels_(labels) {}

  /// Symbolizing native frames is slow, so a stack with Python frames keeps its native frames only
  /// if it is passed here before its first use.
  void symbolize_fully(trace::Offset stack) { fully_symbolized_.insert(stack); }

  /// How much of its stack a row keeps. The site is the frame that names the row; see site.hpp.
  enum class Detail { whole, from_site, site_only };

  Profile::Row& add(Profile& profile, const Holder& holder, double value, Detail detail,
                    const std::string& part = {});

  /// Whether the holder's line is importing an installed Python module.
  bool is_import(const Holder& holder);

  /// Whether the holder's line is the user's, or in the package that the command launched.
  bool is_own_code(const Holder& holder);

  /// For a message, such as "train.py:12".
  std::string name_of_line(const Holder& holder);

  /// Whether the holder is memory that a pool has reserved, and may since have given to other
  /// lines.
  bool is_pool(const Holder& holder);

  /// The part of its line that each holder belongs to, for the lines that are large. See parts.hpp.
  std::map<Holder, std::string> parts_of(const Shares& shares);

  const Stack& stack_of(const Holder& holder) { return symbolized(holder.stack).stack; }

  /// Symbolizing is slow, so only this many of the largest holders are symbolized individually.
  static constexpr std::size_t max_symbolized = 3000;

  /// For the remaining holders: a holder with the first stack that was seen for the same site.
  Holder representative_of(const Holder& holder);

  /// Equal for holders of one kind and one line.
  std::string line_key_of(const Holder& holder);

  /// Adds rows, largest first, in whole amounts that add up to `total`. A `rest` row takes what is
  /// left. A row's value is its amount divided by `scale`.
  void fill(Profile& profile, const Shares& shares, double total, double scale = 1);

  /// Adds each phase's largest lines, without their callers. A row's label is its phase's number.
  void fill_by_phase(Profile& profile, const std::map<std::uint32_t, Shares>& by_phase,
                     double scale = 1);

  /// Calls `symbolize_fully` for holders with at least 0.25% of the total, and `min_amount`.
  void symbolize_largest_fully(const Shares& shares, double min_amount = 0);

 private:
  struct SymbolizedStack {
    Stack stack;
    std::optional<std::size_t> site;
    bool is_in_pool = false;
    std::string imported;  ///< The module that the site is importing, if any.
  };
  const SymbolizedStack& symbolized(trace::Offset stack);

  StackReader& stacks_;
  const Labels& labels_;
  std::set<trace::Offset> fully_symbolized_;
  std::map<trace::Offset, SymbolizedStack> symbolized_;
  std::unordered_map<trace::Offset, FrameCategory> categories_;  // By frame.
  // A stack for each site frame, and for whether it is importing.
  std::map<std::pair<trace::Offset, bool>, trace::Offset> representatives_;
};

std::vector<std::pair<Holder, Share>> largest_first(const Shares& shares);

}  // namespace hiwater
