#include "formats/table_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// Strips ANSI colour escape sequences.
std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at).starts_with("\x1b[")) {
      at = std::min(line.find_first_not_of("0123456789;", at + 2), line.size());
    } else {
      plain += line[at];
    }
  }
  return plain;
}

}  // namespace

std::size_t Lines::end_of_line() {
  constexpr std::size_t max_line_bytes = 16 * mib;
  std::size_t end = rest_.find('\n');
  if (end != std::string_view::npos || !more_) return end;
  block_ = std::string(rest_);
  for (std::size_t seen = block_.size(); end == std::string_view::npos && more_(block_);
       seen = block_.size()) {
    if (seen > max_line_bytes) reject({.number = number_ + 1}, "the line does not end");
    end = block_.find('\n', seen);
  }
  rest_ = block_;
  return end;
}

std::optional<Line> Lines::next() {
  for (std::size_t end = end_of_line(); !rest_.empty(); end = end_of_line()) {
    std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    if (text.find('\x1b') != std::string_view::npos) text = uncoloured_ = without_colours(text);
    ++number_;
    // A spreadsheet saves a blank row as its separators.
    const auto is_filler = [](char c) {
      return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"';
    };
    if (std::ranges::all_of(text, is_filler)) continue;
    const std::size_t first = text.find_first_not_of(' ');
    return Line{text.substr(first, text.find_last_not_of(' ') + 1 - first), number_,
                end == std::string_view::npos};
  }
  return std::nullopt;
}

void Lines::reject(const Line& line, std::string_view why, std::string remedy) const {
  throw Error(fmt::format("{}:{}: {}", source_, line.number, why), std::move(remedy));
}

void Lines::reject_width(const Line& line, std::size_t expected, std::size_t found) const {
  reject(line, fmt::format("expected {}, found {}", counted(expected, "field"), found));
}

char separator_of(std::string_view line) {
  constexpr std::string_view separators = ",;\t";
  std::array<int, 3> counts{};
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    if (const std::size_t which = separators.find(c); !quoted && which < counts.size())
      ++counts[which];
  }
  return separators[std::max_element(counts.begin(), counts.end()) - counts.begin()];
}

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '"' && quoted && line.substr(at + 1).starts_with('"')) {
      cells.back() += line[++at];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      cells.emplace_back();
    } else if (line.substr(at).starts_with("\u00a0")) {  // A no-break space.
      cells.back() += ' ';
      ++at;
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

std::vector<std::string_view>& CellSplitter::split(std::string_view line, char separator) {
  cells_.clear();
  if (line.find('"') != std::string_view::npos || line.find('\xc2') != std::string_view::npos) {
    unquoted_ = cells_of(line, separator);
    cells_.assign(unquoted_.begin(), unquoted_.end());
    return cells_;
  }
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  for (std::size_t begin = 0; begin <= line.size();) {
    const std::size_t stop = std::min(line.find(separator, begin), line.size());
    std::size_t end = stop;
    while (begin < end && is_space(line[begin])) ++begin;
    while (begin < end && is_space(line[end - 1])) --end;
    cells_.emplace_back(line.data() + begin, end - begin);
    begin = stop + 1;
  }
  return cells_;
}

std::optional<std::size_t> find_column(const std::vector<std::string>& header,
                                       std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto at = std::find(header.begin(), header.end(), name);
    if (at != header.end()) return at - header.begin();
  }
  return std::nullopt;
}

std::optional<double> parse_cell_number(std::string_view cell, char separator) {
  if (const auto whole = to_number<std::uint32_t>(cell)) return *whole;
  if (const auto number = to_number<double>(cell))
    return std::isfinite(*number) ? number : std::nullopt;
  std::string plain(cell);
  // In "1,234" the comma may group thousands or be a decimal comma, so the cell is rejected, unless
  // semicolon separators show that the locale uses decimal commas.
  const std::size_t comma = plain.find(',');
  if (comma != std::string::npos && separator != ',' &&
      (separator == ';' || plain.size() - comma != 4))
    plain[comma] = '.';
  const auto number = to_number<double>(plain);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<double> parse_whole_amount(std::string_view cell, char separator) {
  if (const auto whole = to_number<std::uint64_t>(cell)) return static_cast<double>(*whole);
  const std::size_t punctuation = cell.find_first_of(".,");
  return punctuation != std::string_view::npos && cell.size() - punctuation == 4
             ? std::nullopt
             : parse_cell_number(cell, separator);
}

bool contains_any_case(std::string_view text, std::string_view lower_case_part) {
  const auto same = [](char c, char lower) {
    return c == lower || (c >= 'A' && c <= 'Z' && c + 32 == lower);
  };
  return std::search(text.begin(), text.end(), lower_case_part.begin(), lower_case_part.end(),
                     same) != text.end();
}

}  // namespace hiwater
