#include "trace/lines/row_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/files/read_file.hpp"
#include "trace/lines/parts.hpp"
#include "trace/symbols/python_paths.hpp"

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
    entry->second.site = site_in(entry->second.stack, stacks_.own_code());
    entry->second.is_in_pool = std::ranges::any_of(
        entry->second.stack,
        [](const StackFrame& frame) { return is_from(frame, {FrameOrigin::memory_pool}); });
    entry->second.imported =
        imported_module_in(entry->second.stack, entry->second.site.value_or(0));
  }
  return entry->second;
}

bool RowBuilder::is_import(const Holder& holder) {
  return !symbolized(holder.stack).imported.empty() && !is_pool(holder);
}

bool RowBuilder::is_own_code(const Holder& holder) {
  const SymbolizedStack& whole = symbolized(holder.stack);
  if (!whole.site) return false;
  const StackFrame& frame = whole.stack[*whole.site];
  return category_of(frame, stacks_.own_code()) > FrameCategory::launched ||
         !installed_package_of(frame.file).empty();
}

std::string RowBuilder::name_of_line(const Holder& holder) {
  const SymbolizedStack& whole = symbolized(holder.stack);
  if (!whole.site) return holder.label != 0 ? labels_.at(holder.label) : "memory that has no line";
  const StackFrame& frame = whole.stack[*whole.site];
  if (frame.line > 0) return fmt::format("{}:{}", file_name(frame.file), frame.line);
  return frame.function.empty() ? file_name(frame.module) : frame.function;
}

bool RowBuilder::is_pool(const Holder& holder) {
  using enum FrameOrigin;
  if (holder.stack == 0 || holder.kind != RowKind::allocated) return false;
  if (!holder.is_mapping) return symbolized(holder.stack).is_in_pool;
  // A library that maps anonymous memory for itself has an allocator of its own.
  const StackFrame& caller =
      stacks_.frames_at(stacks_.frame_offsets_of(holder.stack).front()).back();
  return !is_python(caller) && is_from(caller, {installed}) &&
         !is_from(caller, {interpreter, python_extension, foreign_call});
}

Profile::Row& RowBuilder::add(Profile& profile, const Holder& holder, double value, Detail detail,
                              const std::string& part) {
  const SymbolizedStack& whole = symbolized(holder.stack);
  Stack stack = whole.stack;
  std::optional<std::size_t> site = whole.site;
  if (site && detail != Detail::whole) {
    stack.erase(stack.begin(), stack.begin() + std::ptrdiff_t(std::exchange(*site, 0)));
    if (detail == Detail::site_only) stack.resize(1);
  }
  const bool keeps_label = detail == Detail::whole || holder.kind != RowKind::files;
  RowDetail row_detail{part};
  if (is_pool(holder)) {
    row_detail.note = "reserved by a memory pool here";
  } else if (!whole.imported.empty()) {
    row_detail.part = std::string(RowDetail::import_prefix) + whole.imported;
  } else if (holder.kind != RowKind::running && holder.kind != RowKind::files &&
             calls_torch_module(whole.stack, whole.site.value_or(0))) {
    row_detail.note = "a forward pass, whose activations grow with the batch size";
  } else if (std::ranges::count(whole.stack, thread_pool_frame, &StackFrame::function) > 0) {
    row_detail.note = "on a native thread pool";
  }
  Profile::Row& row = profile.add(name_of(holder.kind), stack, value,
                                  labels_.at(keeps_label ? holder.label : 0), row_detail);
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
      entry->second = std::max(entry->second, category_of(part, stacks_.own_code()));
    return entry->second;
  };
  const auto site = std::ranges::max_element(frames, {}, category_at);
  // With no code of the user's, the site depends on the whole stack.
  if (category_at(*site) == FrameCategory::python_library) return holder;
  const bool is_importing = std::any_of(frames.begin(), site, [&](trace::Offset frame) {
    return is_from(stacks_.frames_at(frame).front(), {FrameOrigin::python_import});
  });
  Holder representative = holder;
  representative.stack =
      representatives_.try_emplace({*site, is_importing}, holder.stack).first->second;
  return representative;
}

std::string RowBuilder::line_key_of(const Holder& holder) {
  const SymbolizedStack& whole = symbolized(holder.stack);
  if (!whole.site) {
    return fmt::format("{} {}", name_of(holder.kind),
                       holder.kind == RowKind::files ? 0 : holder.label);
  }
  const StackFrame& frame = whole.stack[*whole.site];
  if (frame.line > 0) {
    return fmt::format("{} {}:{}{}", name_of(holder.kind), frame.file, frame.line,
                       is_import(holder) ? " importing" : "");
  }
  return fmt::format("{} {} {}+{}", name_of(holder.kind), frame.function, frame.module,
                     frame.address);
}

std::map<Holder, std::string> RowBuilder::parts_of(const Shares& shares) {
  struct Line {
    double amount = 0;
    std::vector<Holder> holders;
    std::vector<Callees> callees;
  };
  std::map<std::string, Line> lines;
  std::size_t rank = 0;
  for (const auto& [holder, share] : largest_first(shares)) {
    if (rank++ == max_symbolized) break;
    const SymbolizedStack& whole = symbolized(holder.stack);
    if (!whole.site || !whole.imported.empty()) continue;
    // What a line holds and what it has freed are split in the same way.
    Line& line = lines[line_key_of({RowKind::allocated, holder.stack})];
    line.amount += share.amount;
    line.holders.push_back(holder);
    line.callees.push_back({std::span(whole.stack).first(*whole.site), share.amount,
                            is_python(whole.stack[*whole.site])});
  }
  const double min_amount = total_of(shares) / 20;
  std::map<Holder, std::string> parts;
  for (const auto& [key, line] : lines) {
    if (line.amount < min_amount) continue;
    std::vector<std::string> names = name_parts(line.callees);
    for (std::size_t at = 0; at < names.size(); ++at)
      parts[line.holders[at]] = std::move(names[at]);
  }
  return parts;
}

void RowBuilder::symbolize_largest_fully(const Shares& shares, double min_amount) {
  min_amount = std::max(total_of(shares) / 400, min_amount);
  for (const auto& [holder, share] : shares) {
    if (share.amount >= min_amount) symbolize_fully(holder.stack);
  }
}

void RowBuilder::fill_by_phase(Profile& profile, const std::map<std::uint32_t, Shares>& by_phase,
                               double scale) {
  constexpr std::size_t max_lines = 8;
  for (const auto& [node, shares] : by_phase) {
    Profile lines("", profile.quantity());
    for (const auto& [holder, share] : shares) {
      Profile::Row& line = add(lines, representative_of(holder), std::floor(share.amount) / scale,
                               Detail::site_only);
      line.standard_error = std::hypot(line.standard_error, std::sqrt(share.variance) / scale);
    }
    lines.sort();
    for (std::size_t rank = 0; rank < lines.rows().size(); ++rank) {
      const Profile::Row& line = lines.rows()[rank];
      if (rank >= max_lines) {
        profile.add(name_of(RowKind::rest), {}, line.value, std::to_string(node));
        continue;
      }
      Profile::Row& row = profile.add(line.kind, lines.stacks().stack_at(line.stack), line.value,
                                      std::to_string(node), line.detail);
      row.standard_error = line.standard_error;
      row.site = line.site;
      row.source = line.source;
    }
  }
}

void RowBuilder::fill(Profile& profile, const Shares& shares, double total, double scale) {
  // These limits keep a record small. A small row drops frames, and so merges with the other rows
  // of its line, before it falls into `rest`.
  constexpr std::size_t max_whole_stacks = 120;
  constexpr std::size_t max_rows_with_callers = 300;
  constexpr std::size_t max_rows = 1000;
  std::map<Holder, std::string> parts = parts_of(shares);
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
        is_symbolized ? add(profile, holder, amount / scale, detail, parts[holder])
                      : add(profile, representative_of(holder), amount / scale, Detail::site_only);
    row.standard_error = std::hypot(row.standard_error, std::sqrt(share.variance) / scale);
    row.count += std::llround(share.blocks);
    if (holder.stack != 0) row.processes = std::max(row.processes, share.processes);
    remaining -= amount;
  }
  profile.add(name_of(RowKind::rest), {}, remaining / scale);
  profile.sort();
}

}  // namespace hiwater
