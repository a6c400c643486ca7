#pragma once

// Amounts of memory or CPU time by holder: the form that profiles have before they are symbolized.

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/text/units.hpp"
#include "protocol/stack_layout.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {

/// Interns the names of files, programs and devices as numbers. 0 is the empty name.
class Labels {
 public:
  std::uint32_t number_of(const std::string& label) {
    const auto [entry, is_new] = numbers_.try_emplace(label, labels_.size());
    if (is_new) labels_.push_back(label);
    return entry->second;
  }
  std::uint32_t number_of_process(const std::string& name, int pid) {
    return number_of((name.empty() ? "process" : name) + " " + std::to_string(pid));
  }
  const std::string& at(std::uint32_t number) const { return labels_.at(number); }

 private:
  std::vector<std::string> labels_{""};
  std::map<std::string, std::uint32_t> numbers_;
};

/// What an amount is attributed to: a kind of row, with an optional stack and label (0 for none).
/// The stack is an offset into the frame tree.
struct Holder {
  RowKind kind = RowKind::rest;
  trace::Offset stack = 0;
  std::uint32_t label = 0;
  bool is_mapping = false;  ///< The memory came from `mmap`, not from `malloc`.

  bool operator<(const Holder& other) const {
    return std::tie(stack, kind, label, is_mapping) <
           std::tie(other.stack, other.kind, other.label, other.is_mapping);
  }
};

struct Share {
  double amount = 0;     ///< Bytes that are resident or live, or microseconds.
  double requested = 0;  ///< The bytes that were asked for, resident or not.
  double variance = 0;   ///< Of `amount`, if the amount was estimated from samples.
  int processes = 0;     ///< How many processes contribute.
  double blocks = 0;     ///< How many allocations, or 0 if unknown.

  Share& operator+=(const Share& more) {
    return *this = {amount + more.amount, requested + more.requested, variance + more.variance,
                    processes + more.processes, blocks + more.blocks};
  }
};

using Shares = std::map<Holder, Share>;

inline double total_of(const Shares& shares) {
  double bytes = 0;
  for (const auto& [holder, share] : shares) bytes += share.amount;
  return bytes;
}

/// The total of the holders of one kind.
inline double amount_of(const Shares& shares, RowKind kind) {
  double bytes = 0;
  for (const auto& [holder, share] : shares) bytes += holder.kind == kind ? share.amount : 0;
  return bytes;
}

inline void add_to(Shares& shares, const Shares& more) {
  for (const auto& [holder, share] : more) shares[holder] += share;
}

/// Adds `bytes` as both the amount and the requested bytes. Ignores values of 0 or less.
inline void add_to(Shares& shares, const Holder& holder, double bytes) {
  if (bytes > 0) shares[holder] += {bytes, bytes};
}

/// Scales the shares down in proportion if their total exceeds `limit`. Returns the unused limit.
inline double scale_to_fit(Shares& shares, double limit) {
  limit = std::max(limit, 0.0);
  const double total = total_of(shares);
  if (total <= limit) return limit - total;
  for (auto& [holder, share] : shares) share.amount *= limit / total;
  return 0;
}

}  // namespace hiwater
