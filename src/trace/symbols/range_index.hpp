#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace hiwater {

/// Maps code addresses to items by binary search. libdw's own look-ups scan a whole module or
/// compilation unit each time.
template <class Item>
class RangeIndex {
 public:
  void add(std::uint64_t start, std::uint64_t end, Item item) {
    ranges_.push_back({start, end, item});
  }

  /// Call before `find`. Among ranges with the same start, `find` returns the last one added.
  void finish() { std::ranges::stable_sort(ranges_, {}, &Range::start); }

  Item* find(std::uint64_t address) {
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
    return after != ranges_.begin() && address < after[-1].end ? &after[-1].item : nullptr;
  }

 private:
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    Item item;
  };
  std::vector<Range> ranges_;
};

}  // namespace hiwater
