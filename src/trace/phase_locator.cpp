#include "trace/phase_locator.hpp"

#include <utility>

#include "base/system/nanoseconds.hpp"

namespace hiwater {

void PhaseLocator::refresh() {
  // Events arrive a little late, so spans are kept for this long beyond the previous call.
  constexpr std::int64_t kept_nanoseconds = 200 * millisecond;
  const std::int64_t previous = std::exchange(refreshed_at_nanoseconds_, nanoseconds());
  if (!table_ || table_->entries_used == 0) return;
  open_.clear();
  for (const phases::Entry& entry : table_->used_entries()) {
    if (const std::int64_t start = entry.start; start != 0)
      open_.push_back({entry.node, entry.pid, entry.thread, start, INT64_MAX});
  }
  std::erase_if(ended_,
                [&](const phases::Span& span) { return span.end < previous - kept_nanoseconds; });
  spans_read_ =
      table_->spans.read(spans_read_, [&](const phases::Span& span) { ended_.push_back(span); });
  std::ranges::sort(ended_, {}, &phases::Span::end);
}

phases::NodeId PhaseLocator::node_at(std::int64_t nanoseconds, pid_t pid, pid_t thread) const {
  phases::NodeId node = phases::no_node;
  std::pair<bool, std::int64_t> best{false, 0};
  const auto consider = [&](const phases::Span& span) {
    const std::pair rank(span.thread == thread, span.start);
    if (span.pid != pid || span.start > nanoseconds || rank <= best) return;
    best = rank;
    node = span.node;
  };
  std::ranges::for_each(open_, consider);
  std::for_each(std::ranges::lower_bound(ended_, nanoseconds, {}, &phases::Span::end), ended_.end(),
                consider);
  return node;
}

}  // namespace hiwater
