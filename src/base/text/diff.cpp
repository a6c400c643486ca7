#include "base/text/diff.hpp"

#include <algorithm>
#include <iterator>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// Git quotes unusual file names with C escapes, and appends a tab to a name that has a space.
std::string unquoted_name(std::string_view text) {
  if (text.ends_with('\t')) text.remove_suffix(1);
  if (!text.starts_with('"')) return std::string(text);
  std::string name;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != '\\') {
      name += text[at];
    } else if (const auto code = to_number<unsigned>(text.substr(++at, 3), 8)) {
      name += static_cast<char>(*code);
      at += 2;
    } else {
      const std::size_t known = std::string_view("abtnvfr").find(text[at]);
      name += known == std::string_view::npos ? text[at] : static_cast<char>('\a' + known);
    }
  }
  return name;
}

/// The file name of a "---" or "+++" line, without "a/" or "b/". Empty for /dev/null.
std::string name_in_header(std::string_view text) {
  const std::string name = unquoted_name(text);
  return name == "/dev/null" ? "" : name.substr(name.find('/') + 1);
}

struct LineRange {
  int next = 0;
  int remaining = 0;
};

/// Parses one range of a hunk header: "-12,3" or "+12".
LineRange line_range_in(std::string_view text) {
  const auto numbers = split(text.substr(1), ',');
  const auto number = [](std::string_view digits) {
    return std::clamp(to_number<int>(digits).value_or(0), 0, 1'000'000'000);
  };
  return {number(numbers[0]), numbers.size() > 1 ? number(numbers[1]) : 1};
}

std::string without_spaces(std::string_view line) {
  std::string text;
  for (const std::string_view word : words(line)) text += word;
  return text;
}

/// The Sørensen-Dice coefficient of the character bigrams of two texts, from 0 to 1.
double similarity(std::string_view a, std::string_view b) {
  const auto pairs_in = [](std::string_view text) {
    std::vector<std::string_view> pairs;
    pairs.reserve(text.size());
    for (std::size_t at = 0; at < text.size(); ++at) pairs.push_back(text.substr(at, 2));
    std::sort(pairs.begin(), pairs.end());
    return pairs;
  };
  std::vector<std::string_view> shared;
  std::ranges::set_intersection(pairs_in(a), pairs_in(b), std::back_inserter(shared));
  return shared.empty() ? 0 : 2 * double(shared.size()) / double(a.size() + b.size());
}

}  // namespace

Diff::Diff(std::string_view patch) {
  const std::vector<std::string_view> lines = split(patch, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = lines[at];
    if (line.starts_with("diff --git ")) files_.emplace_back();
    if (files_.empty()) continue;
    File& file = files_.back();
    if (line.starts_with("rename from ")) file.before = unquoted_name(line.substr(12));
    if (line.starts_with("rename to ")) file.after = unquoted_name(line.substr(10));
    if (line.starts_with("--- ")) file.before = name_in_header(line.substr(4));
    if (line.starts_with("+++ ")) file.after = name_in_header(line.substr(4));
    if (line.starts_with("@@ ")) at = read_hunk(lines, at);
  }
}

std::size_t Diff::read_hunk(const std::vector<std::string_view>& lines, std::size_t header) {
  const auto fields = words(lines[header]);
  if (fields.size() < 3) return header;
  LineRange before = line_range_in(fields[1]);
  LineRange after = line_range_in(fields[2]);
  ++blocks_;
  std::size_t at = header;
  while ((before.remaining > 0 || after.remaining > 0) && at + 1 < lines.size()) {
    const std::string_view line = lines[++at];
    const char sign = line.empty() ? ' ' : line.front();
    if (sign == '\\') continue;  // "No newline at end of file"
    if (sign == '-' || sign == '+') {
      const Line changed{without_spaces(line.substr(1)), blocks_};
      if (sign == '-') removed_texts_.insert(changed.text);
      (sign == '-' ? files_.back().removed[before.next] : files_.back().added[after.next]) =
          changed;
    } else {
      ++blocks_;
    }
    if (sign != '+') before = {before.next + 1, before.remaining - 1};
    if (sign != '-') after = {after.next + 1, after.remaining - 1};
  }
  return at;
}

std::optional<SourcePlace> Diff::mapped_place(const SourcePlace& before) const {
  const auto file = std::ranges::find(files_, before.file, &File::before);
  if (file == files_.end()) return before;
  if (file->removed.contains(before.line)) {
    const auto moved = moved_to(*file, before.line);
    return moved ? moved : rewritten_as(*file, before.line);
  }
  int line = before.line - static_cast<int>(std::distance(file->removed.begin(),
                                                          file->removed.lower_bound(before.line)));
  for (const auto& entry : file->added) line += entry.first <= line ? 1 : 0;
  return SourcePlace{file->after, line};
}

/// Finds an added line with the same text. Of several, the one with most matching neighbours wins.
std::optional<SourcePlace> Diff::moved_to(const File& file, int line) const {
  constexpr int context_lines = 4;
  const Line& old_line = file.removed.at(line);
  std::optional<SourcePlace> best;
  int best_score = -1;
  for (const File& other : files_) {
    for (const auto& [number, added] : other.added) {
      if (added.text != old_line.text) continue;
      int score = (&other == &file ? 1 : 0) + (added.block == old_line.block ? 1 : 0);
      for (int offset = -context_lines; offset <= context_lines; ++offset) {
        const auto old_neighbour = file.removed.find(line + offset);
        const auto new_neighbour = other.added.find(number + offset);
        if (old_neighbour != file.removed.end() && new_neighbour != other.added.end() &&
            old_neighbour->second.text == new_neighbour->second.text)
          score += 3;
      }
      if (score <= best_score) continue;
      best_score = score;
      best = SourcePlace{other.after, number};
    }
  }
  return best;
}

/// Finds the most similar added line. A line of the same block needs less similarity to match.
std::optional<SourcePlace> Diff::rewritten_as(const File& file, int line) const {
  const Line& old_line = file.removed.at(line);
  std::optional<SourcePlace> best;
  double best_score = 0.75;
  for (const auto& [number, added] : file.added) {
    if (removed_texts_.contains(added.text)) continue;
    const double score =
        similarity(old_line.text, added.text) + (added.block == old_line.block ? 0.3 : 0);
    if (score <= best_score) continue;
    best_score = score;
    best = SourcePlace{file.after, number};
  }
  return best;
}

bool Diff::touches(const SourcePlace& after) const {
  const auto file = std::ranges::find(files_, after.file, &File::after);
  return file != files_.end() && file->added.contains(after.line) &&
         !removed_texts_.contains(file->added.at(after.line).text);
}

std::set<std::string> Diff::changed_files() const {
  std::set<std::string> names;
  for (const File& file : files_) names.insert({file.before, file.after});
  names.erase("");
  return names;
}

}  // namespace hiwater
