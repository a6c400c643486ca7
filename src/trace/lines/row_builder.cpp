#include "trace/lines/row_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hiwater {

std::vector<std::pair<Holder, Share>> largest_first(const Shares& shares) {
  std::vector<std::pair<Holder, Share>> all(shares.begin(), shares.end());
  std::stable_sort(all.begin(), all.end(),
                   [](auto& a, auto& b) { return a.second.amount > b.second.amount; });
  return all;
}

const RowBuilder::SymbolizedStack& RowBuilder::symbolized(trace::Offset stack) {
  const auto [entry, is_new] = symbolized_.try_emplace(stack);
  if (is_new && stack != 0) {
    Stack python = fully_symbolized_.contains(stack)
                       ? Stack()
                       : simplify_for_display(stacks_.python_stack_at(stack));
    entry->second.stack =
        python.empty() ? simplify_for_display(stacks_.stack_at(stack)) : std::move(python);
    mark_backward_pass(entry->second.stack);
    entry->second.site = site_in(entry->second.stack);
  }
  return entry->second;
}

Profile::Row& RowBuilder::add(Profile& profile, const Holder& holder, double value, Detail detail) {
  const SymbolizedStack& whole = symbolized(holder.stack);
  Stack stack = whole.stack;
  std::optional<std::size_t> site = whole.site;
  if (site && detail != Detail::whole) {
    stack.erase(stack.begin(), stack.begin() + std::ptrdiff_t(std::exchange(*site, 0)));
    if (detail == Detail::site_only) stack.resize(1);
  }
  const bool keeps_label = detail == Detail::whole || holder.kind != RowKind::files;
  Profile::Row& row =
      profile.add(name_of(holder.kind), stack, value, labels_.at(keeps_label ? holder.label : 0));
  if (site && !row.site) {
    row.site = site;
    row.source = describe_site(stack[*site], whole.stack, stacks_.has_unknown_python());
    if (row.source.empty()) row.source = stacks_.source_text_at(stack[*site]);
  }
  return row;
}

Holder RowBuilder::representative_of(const Holder& holder) {
  if (holder.stack == 0) return holder;
  std::vector<trace::Offset> frames = stacks_.frame_offsets_of(holder.stack);
  const auto is_native = [&](trace::Offset frame) { return !stacks_.is_python_at(frame); };
  if (!std::all_of(frames.begin(), frames.end(), is_native)) std::erase_if(frames, is_native);
  const auto category_at = [&](trace::Offset frame) {
    const auto [entry, is_new] = categories_.try_emplace(frame, FrameCategory::none);
    if (!is_new) return entry->second;
    for (const StackFrame& part : stacks_.frames_at(frame))
      entry->second = std::max(entry->second, category_of(part));
    return entry->second;
  };
  const trace::Offset site = *std::ranges::max_element(frames, {}, category_at);
  return {holder.kind, representatives_.try_emplace(site, holder.stack).first->second,
          holder.label};
}

std::string RowBuilder::line_key_of(const Holder& holder) {
  const SymbolizedStack& whole = symbolized(holder.stack);
  if (!whole.site) {
    return fmt::format("{} {}", name_of(holder.kind),
                       holder.kind == RowKind::files ? 0 : holder.label);
  }
  const StackFrame& frame = whole.stack[*whole.site];
  if (frame.line > 0) return fmt::format("{} {}:{}", name_of(holder.kind), frame.file, frame.line);
  return fmt::format("{} {} {}+{}", name_of(holder.kind), frame.function, frame.module,
                     frame.address);
}

void RowBuilder::symbolize_largest_fully(const Shares& shares, double min_amount) {
  min_amount = std::max(total_of(shares) / 400, min_amount);
  for (const auto& [holder, share] : shares) {
    if (share.amount >= min_amount) symbolize_fully(holder.stack);
  }
}

void RowBuilder::fill(Profile& profile, const Shares& shares, double total, double scale) {
  // These limits keep a record small. A small row drops frames, and so merges with the other rows
  // of its line, before it falls into `rest`.
  constexpr std::size_t max_whole_stacks = 120;
  constexpr std::size_t max_rows_with_callers = 300;
  constexpr std::size_t max_rows = 1000;
  double remaining = total;
  std::size_t rank = 0;
  for (const auto& [holder, share] : largest_first(shares)) {
    const double amount = std::min(std::floor(share.amount), remaining);
    const std::size_t rows = profile.rows().size();
    if (amount < 1 || rows >= max_rows) break;
    Detail detail = rows < max_rows_with_callers ? Detail::from_site : Detail::site_only;
    if (rows < max_whole_stacks && amount >= total / 2000) detail = Detail::whole;
    const bool is_symbolized = rank++ < max_symbolized;
    Profile::Row& row =
        is_symbolized ? add(profile, holder, amount / scale, detail)
                      : add(profile, representative_of(holder), amount / scale, Detail::site_only);
    row.standard_error = std::hypot(row.standard_error, std::sqrt(share.variance) / scale);
    if (holder.stack != 0) row.processes = std::max(row.processes, share.processes);
    remaining -= amount;
  }
  profile.add(name_of(RowKind::rest), {}, remaining / scale);
  profile.sort();
}

}  // namespace hiwater
