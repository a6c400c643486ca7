#include "trace/lines/named_holders.hpp"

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

const NamedHolders::Named& NamedHolders::named(trace::Offset stack) {
  const auto [entry, is_new] = named_.try_emplace(stack);
  if (is_new && stack != 0) {
    Stack python = close_.contains(stack) ? Stack() : for_reading(stacks_.python_stack_at(stack));
    entry->second.stack = python.empty() ? for_reading(stacks_.stack_at(stack)) : std::move(python);
    name_a_backward_pass(entry->second.stack);
    entry->second.site = site_in(entry->second.stack);
  }
  return entry->second;
}

Profile::Row& NamedHolders::add(Profile& profile, const Holder& holder, double value,
                                Detail detail) {
  const Named& whole = named(holder.stack);
  Stack stack = whole.stack;
  std::optional<std::size_t> site = whole.site;
  if (site && detail != Detail::whole) {
    stack.erase(stack.begin(), stack.begin() + std::ptrdiff_t(std::exchange(*site, 0)));
    if (detail == Detail::site_alone) stack.resize(1);
  }
  const bool keeps_label = detail == Detail::whole || holder.kind != RowKind::files;
  Profile::Row& row =
      profile.add(name_of(holder.kind), stack, value, labels_.at(keeps_label ? holder.label : 0));
  if (site && !row.site) {
    row.site = site;
    row.source = words_for(stack[*site], whole.stack);
    if (row.source.empty()) row.source = sources_.text_at(stack[*site]);
  }
  return row;
}

Holder NamedHolders::stand_in_for(const Holder& holder) {
  if (holder.stack == 0) return holder;
  std::vector<trace::Offset> frames = stacks_.entries_of(holder.stack);
  const auto is_native = [&](trace::Offset frame) { return !stacks_.is_python_at(frame); };
  if (!std::all_of(frames.begin(), frames.end(), is_native)) std::erase_if(frames, is_native);
  const auto category_at = [&](trace::Offset frame) {
    const auto [entry, is_new] = categories_.try_emplace(frame, FrameCategory::none);
    if (!is_new) return entry->second;
    for (const StackFrame& part : stacks_.frames_at(frame))
      entry->second = std::max(entry->second, category_of(part));
    return entry->second;
  };
  const trace::Offset site = *std::max_element(frames.begin(), frames.end(), [&](auto a, auto b) {
    return category_at(a) < category_at(b);
  });
  return {holder.kind, stand_ins_.try_emplace(site, holder.stack).first->second, holder.label};
}

std::string NamedHolders::line_of(const Holder& holder) {
  const Named& whole = named(holder.stack);
  if (!whole.site) {
    return fmt::format("{} {}", name_of(holder.kind),
                       holder.kind == RowKind::files ? 0 : holder.label);
  }
  const StackFrame& frame = whole.stack[*whole.site];
  if (frame.line > 0) return fmt::format("{} {}:{}", name_of(holder.kind), frame.file, frame.line);
  return fmt::format("{} {} {}+{}", name_of(holder.kind), frame.function, frame.module,
                     frame.address);
}

void NamedHolders::look_closely_at_the_largest(const Shares& shares, double least) {
  least = std::max(total_of(shares) / 400, least);
  for (const auto& [holder, share] : shares) {
    if (share.amount >= least) look_closely_at(holder.stack);
  }
}

void NamedHolders::fill(Profile& profile, const Shares& shares, double total, double scale) {
  // These keep a record small. A small row joins others of its line, rather than the rest.
  constexpr std::size_t most_whole_stacks = 120;
  constexpr std::size_t most_rows_with_callers = 300;
  constexpr std::size_t most_rows = 1000;
  double left = total;
  std::size_t place = 0;
  for (const auto& [holder, share] : largest_first(shares)) {
    const double amount = std::min(std::floor(share.amount), left);
    const std::size_t rows = profile.rows().size();
    if (amount < 1 || rows >= most_rows) break;
    Detail detail = rows < most_rows_with_callers ? Detail::from_the_site : Detail::site_alone;
    if (rows < most_whole_stacks && amount >= total / 2000) detail = Detail::whole;
    const bool is_named = place++ < most_named;
    Profile::Row& row =
        is_named ? add(profile, holder, amount / scale, detail)
                 : add(profile, stand_in_for(holder), amount / scale, Detail::site_alone);
    row.standard_error = std::hypot(row.standard_error, std::sqrt(share.variance) / scale);
    if (holder.stack != 0) row.processes = std::max(row.processes, share.processes);
    left -= amount;
  }
  profile.add(name_of(RowKind::rest), {}, left / scale);
  profile.sort();
}

}  // namespace hiwater
