#include "report/text/verdict_summary.hpp"

#include <algorithm>

#include "report/cause_rows.hpp"

namespace hiwater {
namespace {

std::string listing_as_text(const CauseListing& listing, const Terminal& terminal) {
  Table table("rrlll", 2);
  for (const CauseRow& row : rows_of(*listing.explanation)) {
    table.add({{row.change, row.ink},
               {row.amounts, Ink::faint},
               {row.place, Ink::cyan},
               {shortened(row.source, std::max(terminal.columns / 2 - 10, 30))},
               {row.remark, Ink::faint}});
  }
  std::string text = terminal.paint(listing.caption, Ink::faint) + "\n" + table.render(terminal);
  for (const std::string& remark : remarks_on(*listing.explanation))
    text += "  " + terminal.paint(remark) + "\n";
  return text;
}

}  // namespace

std::string summary_of(const VerdictSummary& summary, const Terminal& terminal) {
  const auto& [headline, subtitle, alignment, columns, rows, remarks, alerts, captions, listings] =
      summary;
  Table table(alignment, 2);
  if (!rows.empty()) table.add_heading(columns);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (captions.contains(at)) table.add_spanning({{captions.at(at), Ink::bold}});
    std::vector<Cell> row = rows[at];
    for (Cell& cell : row) cell.text = shortened(cell.text, std::max(terminal.columns / 2, 40));
    table.add(std::move(row));
  }
  std::string text = terminal.paint(subtitle, Ink::faint) + "\n" + table.render(terminal);
  for (const CauseListing& listing : listings) text += listing_as_text(listing, terminal);
  for (const Cell& remark : remarks) text += terminal.paint(remark.text, remark.ink) + "\n";
  text += terminal.paint(headline.text, headline.ink) + "\n";
  for (const std::string& alert : alerts)
    text += terminal.paint("WARNING: " + alert, Ink::yellow) + "\n";
  return text;
}

}  // namespace hiwater
