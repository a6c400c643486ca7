#include "judge/causes/alignment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "judge/causes/explanation.hpp"

namespace hiwater {
namespace {

/// The frame to which each row is attributed, keyed by its function and source text.
std::multimap<std::string, StackFrame> sites_by_text(const Profile& profile) {
  std::multimap<std::string, StackFrame> sites;
  for (const Profile::Row& row : profile.rows()) {
    const Stack stack = profile.stacks().stack_at(row.stack);
    if (row.source.empty() || !row.site || *row.site >= stack.size()) continue;
    sites.emplace(stack[*row.site].function + "\n" + row.source, stack[*row.site]);
  }
  return sites;
}

}  // namespace

std::string line_key(const StackFrame& frame) {
  if (frame.line <= 0) return frame.function + " " + frame.module;
  return fmt::format("{}:{}{}", frame.file, frame.line,
                     frame.function.ends_with(removed_mark) ? removed_mark : "");
}

Alignment::Alignment(const CodeChange& change, const Profile& base, const Profile& candidate)
    : change_(change) {
  if (!change.diff) match_by_text(base, candidate);
}

void Alignment::match_by_text(const Profile& base, const Profile& candidate) {
  const auto new_sites = sites_by_text(candidate);
  for (const auto& entry : sites_by_text(base)) {
    const StackFrame& base_frame = entry.second;
    const auto [first, last] = new_sites.equal_range(entry.first);
    const auto distance = [&](const auto& other) {
      return std::pair(file_name(other.second.file) != file_name(base_frame.file),
                       std::abs(other.second.line - base_frame.line));
    };
    const auto nearest =
        std::min_element(first, last, [&](auto& a, auto& b) { return distance(a) < distance(b); });
    if (nearest != last)
      cache_[0][{base_frame.file, base_frame.line}] = look_up(1, nearest->second);
  }
}

const Alignment::AlignedPlace& Alignment::look_up(std::size_t side, const StackFrame& frame) {
  const auto [entry, is_new] = cache_[side].try_emplace({frame.file, frame.line});
  AlignedPlace& mapped = entry->second;
  if (!is_new) return mapped;
  const SourceTree& tree = change_.trees[side];
  const auto file = tree.file_at(frame.file);
  mapped = {{file.value_or(tree.shortened(frame.file)), frame.line}, file && frame.line > 0};
  if (side == 0 && mapped.is_in_tree && change_.diff) {
    const auto mapped_place = change_.diff->mapped_place(mapped.place);
    mapped.is_removed = !mapped_place;
    mapped.place = mapped_place.value_or(mapped.place);
  }
  return mapped;
}

AlignedRow Alignment::of(std::size_t side, const Profile& profile, const Profile::Row& row) {
  AlignedRow aligned{row.kind, profile.stacks().stack_at(row.stack), row.site.value_or(0)};
  if (aligned.stack.empty()) return aligned;
  aligned.site = std::min(aligned.site, aligned.stack.size() - 1);
  for (std::size_t at = 0; at < aligned.stack.size(); ++at) {
    StackFrame& frame = aligned.stack[at];
    const AlignedPlace& mapped = look_up(side, frame);
    // Addresses differ from build to build.
    frame = {frame.function + std::string(mapped.is_removed ? removed_mark : ""), mapped.place.file,
             mapped.place.line, change_.trees[side].shortened(frame.module)};
    if (!mapped.is_in_tree || aligned.is_in_tree) continue;
    aligned.site = at;
    aligned.is_in_tree = true;
  }
  if (aligned.site == row.site) aligned.source = row.source;
  aligned.line += " " + line_key(aligned.stack[aligned.site]);
  return aligned;
}

}  // namespace hiwater
