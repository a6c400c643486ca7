#pragma once

#include <string>
#include <vector>

#include "term/terminal.hpp"

namespace hiwater {

struct Cell {
  std::string text;
  Ink ink = Ink::plain;
};

/// Rows in aligned columns.
class Table {
 public:
  /// `alignment` has one letter for each column: 'l' for left or 'r' for right.
  explicit Table(std::string alignment, int indent = 0)
      : alignment_(std::move(alignment)), indent_(indent) {}

  void add(std::vector<Cell> cells);
  void add_heading(const std::vector<std::string>& titles);

  /// Adds a row whose last cell spans the remaining columns, and does not affect their widths.
  void add_spanning(std::vector<Cell> cells);

  enum class Overflow { wrap, cut };
  std::string render(const Terminal& terminal, Overflow overflow = Overflow::wrap) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    bool spanning = false;
  };

  std::string alignment_;
  int indent_;
  std::vector<Row> rows_;
};

}  // namespace hiwater
