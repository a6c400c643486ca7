#include "report/text/phases.hpp"

#include <fmt/format.h>

#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "report/phase_rows.hpp"
#include "term/table.hpp"

namespace hiwater {

std::string phases_of(const Result& result, const Terminal& terminal) {
  if (result.phases.empty()) return {};
  const PhaseRows shown = phase_rows_of(result, 20);
  Table table("l" + std::string(shown.headings.size(), 'r'), 2);
  std::vector<std::string> headings = shown.headings;
  headings.insert(headings.begin(), "phase");
  table.add_heading(headings);
  for (const PhaseRow& row : shown.rows) {
    std::vector<Cell> cells{{std::string(2 * row.depth, ' ') + shortened(row.name, 40), Ink::cyan}};
    for (const std::string& figure : row.figures) cells.push_back({figure});
    table.add(std::move(cells));
  }
  if (shown.left_out > 0) {
    table.add_spanning(
        {{fmt::format("and {} more, which {} has", shown.left_out, vocabulary().whole_record),
          Ink::faint}});
  }
  std::string text = "\n" + table.render(terminal);
  for (const std::string& sentence : shown.remarks)
    text += "  " + terminal.paint(sentence, Ink::bold) + "\n";
  return text;
}

}  // namespace hiwater
