#pragma once

// Splits text into lines and CSV cells, tolerating the changes that a spreadsheet makes on saving.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.hpp"

namespace hiwater {

struct Line {
  std::string_view text;  ///< Trimmed of spaces, without colour codes, and never blank.
  int number = 0;
  bool is_unterminated = false;  ///< The last line, with no newline, so possibly truncated.
};

/// Iterates over the non-blank lines of an input, reading more blocks as needed.
class Lines {
 public:
  explicit Lines(const TextInput& input)
      : source_(input.source), rest_(input.text), more_(input.more) {}

  /// The line's text is valid only until the next call.
  std::optional<Line> next();

  const std::string& source() const { return source_; }
  /// Throws an `Error` of the form "source:line: why".
  [[noreturn]] void reject(const Line& line, std::string_view why, std::string remedy = {}) const;
  [[noreturn]] void reject_width(const Line& line, std::size_t expected, std::size_t found) const;

 private:
  std::size_t end_of_line();

  const std::string& source_;
  std::string_view rest_;
  const AppendBlock& more_;
  std::string block_;
  std::string uncoloured_;
  int number_ = 0;
};

/// Whichever of comma, semicolon and tab the line has most of, outside quotes.
char separator_of(std::string_view line);

/// Splits a CSV line into unquoted, trimmed cells.
std::vector<std::string> cells_of(std::string_view line, char separator);

/// `cells_of` without a copy of each cell, for logs of millions of rows.
class CellSplitter {
 public:
  /// The cells are valid until the next call, and only while `line` is alive.
  std::vector<std::string_view>& split(std::string_view line, char separator);

 private:
  std::vector<std::string> unquoted_;
  std::vector<std::string_view> cells_;
};

/// The column index of the first of `names` that `header` contains.
std::optional<std::size_t> find_column(const std::vector<std::string>& header,
                                       std::initializer_list<std::string_view> names);

/// Parses a finite number. Accepts a decimal comma unless `separator` is a comma.
std::optional<double> parse_cell_number(std::string_view cell, char separator = ',');

/// For quantities that tools print as integers. Rejects "1.000" and "1,000", which a spreadsheet
/// may have written for either one thousand or one.
std::optional<double> parse_whole_amount(std::string_view cell, char separator = ',');

bool contains_any_case(std::string_view text, std::string_view lower_case_part);

}  // namespace hiwater
