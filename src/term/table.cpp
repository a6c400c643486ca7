#include "term/table.hpp"

#include <algorithm>

#include "base/text/escape.hpp"

namespace hiwater {

void Table::add(std::vector<Cell> cells) {
  for (Cell& cell : cells) cell.text = printable(cell.text);
  while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
  rows_.push_back({std::move(cells)});
}

void Table::add_heading(const std::vector<std::string>& titles) {
  std::vector<Cell> cells;
  cells.reserve(titles.size());
  for (const std::string& title : titles) cells.push_back({title, Ink::faint});
  add(std::move(cells));
}

void Table::add_spanning(std::vector<Cell> cells) {
  add(std::move(cells));
  rows_.back().spanning = true;
}

std::string Table::render(const Terminal& terminal, Overflow overflow) const {
  std::vector<int> widths(alignment_.size());
  for (const Row& row : rows_) {
    for (std::size_t i = 0; i + (row.spanning ? 1 : 0) < row.cells.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), width_of(row.cells[i].text));
    }
  }
  std::string text;
  for (const Row& row : rows_) {
    int column_start = indent_;
    int cursor = 0;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const Cell& cell = row.cells[i];
      const bool spans_columns = row.spanning && i + 1 == row.cells.size();
      const bool is_right_aligned = alignment_.at(i) == 'r' && !spans_columns;
      const int start = column_start + (is_right_aligned ? widths[i] - width_of(cell.text) : 0);
      if (widths[i] > 0) column_start += widths[i] + 2;
      const std::string shown =
          overflow == Overflow::cut ? shortened(cell.text, terminal.columns - start) : cell.text;
      if (shown.empty()) continue;
      text += std::string(start - cursor, ' ') + terminal.paint(shown, cell.ink);
      cursor = start + width_of(shown);
    }
    text += '\n';
  }
  return text;
}

}  // namespace hiwater
