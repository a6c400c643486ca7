#include "report/briefing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/escape.hpp"

namespace hiwater {

std::string Briefing::for_terminal(const Terminal& terminal) const {
  Table table(alignment, 2);
  if (!rows.empty()) table.add_heading(columns);
  for (std::vector<Cell> row : rows) {
    for (Cell& cell : row) cell.text = shortened(cell.text, std::max(terminal.columns / 2, 40));
    table.add(std::move(row));
  }
  std::string text = terminal.paint(subtitle, Ink::faint) + "\n" + table.render(terminal);
  for (const Cell& remark : remarks) text += terminal.paint(remark.text, remark.ink) + "\n";
  return text + terminal.paint(headline.text, headline.ink) + "\n";
}

std::string Briefing::as_markdown() const {
  // A comment may have 65,536 characters.
  constexpr std::size_t most_bytes = 50'000;
  std::string text = fmt::format("### hiwater: {}\n\n{}\n\n", markdown_text(headline.text),
                                 markdown_text(subtitle));
  if (!rows.empty()) {
    for (const std::string& column : columns) text += "| " + column + " ";
    text += "|\n";
    for (const char side : alignment) text += side == 'r' ? "| ---: " : "| --- ";
    text += "|\n";
  }
  std::size_t left_out = 0;
  const auto add = [&](const std::string& line) {
    text.size() < most_bytes ? void(text += line) : void(++left_out);
  };
  for (const std::vector<Cell>& row : rows) {
    std::string line;
    for (const Cell& cell : row) {
      line += fmt::format("| {1}{0}{1} ", markdown_text(shortened(cell.text, 200)),
                          cell.ink == Ink::red && !cell.text.empty() ? "**" : "");
    }
    add(line + "|\n");
  }
  text += "\n";
  for (const Cell& remark : remarks) add("- " + markdown_text(shortened(remark.text, 1000)) + "\n");
  return left_out > 0 ? text + fmt::format("\n{} more lines are left out.\n", left_out) : text;
}

std::string format_ratio(double ratio) {
  if (ratio >= 3) return fmt::format("×{:.3g}", ratio);
  return std::abs(ratio - 1) < 0.0005 ? "0.0%" : fmt::format("{:+.1f}%", 100 * (ratio - 1));
}

}  // namespace hiwater
