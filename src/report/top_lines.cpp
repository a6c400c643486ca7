#include "report/top_lines.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

constexpr std::size_t max_parts = 4;

double total_of(const std::vector<ProfileLine>& lines) {
  double total = 0;
  for (const ProfileLine& line : lines) total += line.value;
  return total;
}

void sort_largest_first(std::vector<ProfileLine>& lines) {
  std::ranges::stable_sort(lines, std::greater(), &ProfileLine::value);
}

/// Makes a `freed` line an `allocated` one, with a note that says what it was.
void turn_freed_into_note(ProfileLine& line) {
  line.notes.emplace_back(describe_row_kind(line.kind), line.value);
  line.kind = name_of(RowKind::allocated);
  line.processes = 0;
  for (ProfileLine& part : line.parts) turn_freed_into_note(part);
}

std::vector<ProfileLine> with_freed_merged(std::vector<ProfileLine> lines) {
  std::vector<ProfileLine> merged;
  for (ProfileLine& line : lines) {
    if (line.is_code && is_kind(line.kind, RowKind::freed)) turn_freed_into_note(line);
    add_line(merged, line);
  }
  return merged;
}

void keep_largest_parts(ProfileLine& line) {
  sort_largest_first(line.parts);
  std::size_t rank = 0;
  std::erase_if(line.parts, [&](const ProfileLine& part) {
    const bool is_large = rank++ < max_parts && part.value >= line.value / 20;
    const bool is_growing_much = part.bytes_per_second > line.bytes_per_second / 10;
    return !is_large && !is_growing_much;
  });
}

/// Moves the imports, and the libraries and static data that come with them, into one line.
void fold_imports(std::vector<ProfileLine>& lines, double min_value) {
  double imported = 0;
  for (const ProfileLine& line : lines) imported += line.is_import ? line.value : 0;
  if (imported < min_value || imported == 0) return;

  ProfileLine folded{
      .kind = name_of(RowKind::files), .place = "imports", .unit = lines.front().unit};
  std::erase_if(lines, [&](const ProfileLine& line) {
    const bool is_library = !line.is_code && (is_kind(line.kind, RowKind::files) ||
                                              is_kind(line.kind, RowKind::static_data));
    if (is_library) folded.place = "imports, libraries and static data";
    if (is_library || line.is_import) folded.parts.push_back(line);
    return is_library || line.is_import;
  });
  for (ProfileLine& part : folded.parts)
    folded.absorb({.value = part.value, .by_rank = std::exchange(part.by_rank, {})});
  folded.is_import = true;
  lines.push_back(std::move(folded));
}

/// Keeps the parts of a line only where they tell more than the line does.
void open_or_close(ProfileLine& line, double total_of_code) {
  keep_largest_parts(line);
  if (!line.is_code) return;
  const bool dominates = line.value >= total_of_code / 3 && line.parts.size() > 1;
  const bool has_growing_part = std::ranges::any_of(
      line.parts, [](const ProfileLine& part) { return part.bytes_per_second > 0; });
  if (!dominates && !has_growing_part) return line.parts.clear();
  // The parts have the notes, unless much of the line is in none of them.
  if (total_of(line.parts) >= 0.8 * line.value) line.notes.clear();
  for (ProfileLine& part : line.parts) part.processes = 0;
}

}  // namespace

std::vector<ProfileLine> top_lines(std::vector<ProfileLine> lines, std::size_t max_lines) {
  const double min_value = total_of(lines) / 100;
  lines = with_freed_merged(std::move(lines));
  fold_imports(lines, min_value);
  sort_largest_first(lines);
  double total_of_code = 0;
  for (const ProfileLine& line : lines) total_of_code += line.is_code ? line.value : 0;

  std::vector<ProfileLine> leading;
  ProfileLine rest{name_of(RowKind::rest), std::string(describe_row_kind(name_of(RowKind::rest)))};
  if (!lines.empty()) rest.unit = lines.front().unit;
  for (ProfileLine& line : lines) {
    const bool is_large = leading.size() < max_lines && line.value >= min_value;
    if (line.kind != rest.kind && (is_large || line.bytes_per_second > 0)) {
      open_or_close(line, total_of_code);
      leading.push_back(std::move(line));
    } else {
      rest.value += line.value;
    }
  }
  std::stable_partition(leading.begin(), leading.end(), std::mem_fn(&ProfileLine::is_code));
  if (rest.value > 0) leading.push_back(rest);
  return leading;
}

}  // namespace hiwater
