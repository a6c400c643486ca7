#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/text/units.hpp"
#include "protocol/stack_layout.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {

/// The names of files and programs, by number. 0 is no name.
class Labels {
 public:
  std::uint32_t number_of(const std::string& label) {
    const auto [entry, is_new] = numbers_.try_emplace(label, labels_.size());
    if (is_new) labels_.push_back(label);
    return entry->second;
  }
  const std::string& at(std::uint32_t number) const { return labels_.at(number); }

 private:
  std::vector<std::string> labels_{""};
  std::map<std::string, std::uint32_t> numbers_;
};

/// Who has a part of the memory, or of the time. Its stack has no names yet.
struct Holder {
  RowKind kind = RowKind::rest;
  trace::Offset stack = 0;
  std::uint32_t label = 0;

  bool operator<(const Holder& other) const {
    return std::tie(stack, kind, label) < std::tie(other.stack, other.kind, other.label);
  }
};

struct Share {
  double amount = 0;  ///< Bytes that are resident or live, or microseconds.
  double requested = 0;
  double variance = 0;  ///< Of `amount`, where they were sampled.
  int processes = 0;

  Share& operator+=(const Share& more) {
    return *this = {amount + more.amount, requested + more.requested, variance + more.variance,
                    processes + more.processes};
  }
};

using Shares = std::map<Holder, Share>;

inline double total_of(const Shares& shares) {
  double bytes = 0;
  for (const auto& [holder, share] : shares) bytes += share.amount;
  return bytes;
}

inline void add_to(Shares& shares, const Shares& more) {
  for (const auto& [holder, share] : more) shares[holder] += share;
}

/// An amount that has no blocks. Less than nothing is nothing.
inline void add_to(Shares& shares, const Holder& holder, double bytes) {
  if (bytes > 0) shares[holder] += {bytes, bytes};
}

/// Scales them down alike, if they are more than `room`. Returns what is left of it.
inline double fit_into(Shares& shares, double room) {
  room = std::max(room, 0.0);
  const double total = total_of(shares);
  if (total <= room) return room - total;
  for (auto& [holder, share] : shares) share.amount *= room / total;
  return 0;
}

}  // namespace hiwater
