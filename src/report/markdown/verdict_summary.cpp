#include "report/markdown/verdict_summary.hpp"

#include <fmt/format.h>

#include "base/text/escape.hpp"
#include "report/cause_rows.hpp"

namespace hiwater {
namespace {

std::string listing_as_markdown(const CauseListing& listing) {
  const auto cell = [](const std::string& text) { return markdown_text(shortened(text, 200)); };
  std::string text = fmt::format("**{}**\n\n", cell(listing.caption));
  const std::vector<CauseRow> rows = rows_of(*listing.explanation);
  if (!rows.empty()) text += "| change | | line | | |\n| ---: | ---: | --- | --- | --- |\n";
  for (const CauseRow& row : rows) {
    text += fmt::format(
        "| {0}{1}{0} | {2} | {3} | {4} | {5} |\n", row.ink == Ink::red ? "**" : "", row.change,
        row.amounts,
        row.link.empty() ? cell(row.place) : fmt::format("[{}]({})", cell(row.place), row.link),
        cell(row.source), cell(row.remark));
  }
  text += "\n";
  for (const std::string& remark : remarks_on(*listing.explanation))
    text += fmt::format("*{}*\n\n", cell(remark));
  return text;
}

}  // namespace

std::string as_markdown(const VerdictSummary& summary) {
  const auto& [headline, subtitle, alignment, columns, rows, remarks, alerts, captions, listings] =
      summary;
  // A GitHub comment is limited to 65,536 characters.
  constexpr std::size_t max_bytes = 50'000;
  std::string text = fmt::format("### hiwater: {}\n\n{}\n\n", markdown_text(headline.text),
                                 markdown_text(subtitle));
  for (const std::string& alert : alerts)
    text += "> [!WARNING]\n> **" + markdown_text(alert) + "**\n\n";
  if (!rows.empty()) {
    for (const std::string& column : columns) text += "| " + column + " ";
    text += "|\n";
    for (const char side : alignment) text += side == 'r' ? "| ---: " : "| --- ";
    text += "|\n";
  }
  std::size_t left_out = 0;
  const auto add = [&](const std::string& line) {
    if (text.size() < max_bytes) {
      text += line;
    } else {
      ++left_out;
    }
  };
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (captions.contains(at)) add("| **" + markdown_text(captions.at(at)) + "** |\n");
    std::string line;
    for (const Cell& cell : rows[at]) {
      line += fmt::format("| {1}{0}{1} ", markdown_text(shortened(cell.text, 200)),
                          cell.ink == Ink::red && !cell.text.empty() ? "**" : "");
    }
    add(line + "|\n");
  }
  text += "\n";
  for (const CauseListing& listing : listings) add(listing_as_markdown(listing));
  for (const Cell& remark : remarks) add("- " + markdown_text(shortened(remark.text, 1000)) + "\n");
  return left_out > 0 ? text + fmt::format("\n{} more lines are left out.\n", left_out) : text;
}

}  // namespace hiwater
