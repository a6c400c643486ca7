#include "judge/causes/alignment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "judge/causes/explanation.hpp"

namespace hiwater {
namespace {

/// Each line that names a row, under its function and text.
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
  const auto now = sites_by_text(candidate);
  for (const auto& entry : sites_by_text(base)) {
    const StackFrame& was = entry.second;
    const auto [first, last] = now.equal_range(entry.first);
    const auto distance = [&](const auto& other) {
      return std::pair(file_name(other.second.file) != file_name(was.file),
                       std::abs(other.second.line - was.line));
    };
    const auto nearest =
        std::min_element(first, last, [&](auto& a, auto& b) { return distance(a) < distance(b); });
    if (nearest != last) known_[0][{was.file, was.line}] = look_up(1, nearest->second);
  }
}

const Alignment::Known& Alignment::look_up(std::size_t side, const StackFrame& frame) {
  const auto [entry, is_new] = known_[side].try_emplace({frame.file, frame.line});
  Known& known = entry->second;
  if (!is_new) return known;
  const SourceTree& tree = change_.trees[side];
  const auto file = tree.file_at(frame.file);
  known = {{file.value_or(tree.shortened(frame.file)), frame.line}, file && frame.line > 0};
  if (side == 0 && known.is_in_tree && change_.diff) {
    const auto carried = change_.diff->carried(known.place);
    known.is_removed = !carried;
    known.place = carried.value_or(known.place);
  }
  return known;
}

AlignedRow Alignment::of(std::size_t side, const Profile& profile, const Profile::Row& row) {
  AlignedRow aligned{row.kind, profile.stacks().stack_at(row.stack), row.site.value_or(0)};
  if (aligned.stack.empty()) return aligned;
  aligned.site = std::min(aligned.site, aligned.stack.size() - 1);
  for (std::size_t at = 0; at < aligned.stack.size(); ++at) {
    StackFrame& frame = aligned.stack[at];
    const Known& known = look_up(side, frame);
    // Addresses differ from build to build.
    frame = {frame.function + std::string(known.is_removed ? removed_mark : ""), known.place.file,
             known.place.line, change_.trees[side].shortened(frame.module)};
    if (!known.is_in_tree || aligned.is_in_tree) continue;
    aligned.site = at;
    aligned.is_in_tree = true;
  }
  if (aligned.site == row.site) aligned.source = row.source;
  aligned.line += " " + line_key(aligned.stack[aligned.site]);
  return aligned;
}

}  // namespace hiwater
