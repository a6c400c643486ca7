#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/benchmarks/gbench_rows.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

using Cells = std::vector<std::string>;

struct GbenchHeading {
  char separator;
  Cells columns;

  std::string_view cell(const Cells& row, std::string_view column) const {
    const auto index = static_cast<std::size_t>(std::find(columns.begin(), columns.end(), column) -
                                                columns.begin());
    return index < std::min(row.size(), columns.size()) ? row[index] : std::string_view();
  }
};

std::optional<GbenchHeading> gbench_heading(std::string_view line) {
  if (!contains_any_case(line, "real_time") || !contains_any_case(line, "cpu_time"))
    return std::nullopt;
  GbenchHeading heading{separator_of(line), cells_of(line, separator_of(line))};
  for (std::string& column : heading.columns) {
    for (const char* own :
         {"name", "iterations", "real_time", "cpu_time", "time_unit", "bytes_per_second",
          "items_per_second", "label", "error_occurred", "error_message"}) {
      if (lower_case(column) == own) column = own;
    }
  }
  return heading.cell(heading.columns, "name").empty() ||
                 heading.cell(heading.columns, "real_time").empty()
             ? std::nullopt
             : std::optional(heading);
}

void read_figures(const Lines& lines, const Line& line, const GbenchHeading& heading,
                  const Cells& cells, GbenchRow& row) {
  const BaseUnit base = to_base_unit(lower_case(heading.cell(cells, "time_unit")));
  if (base.name != unit::seconds) lines.reject(line, "time_unit: expected ns, us, ms or s");
  for (std::size_t i = 0; i < std::min(cells.size(), heading.columns.size()); ++i) {
    const std::string& column = heading.columns[i];
    const bool is_time = column == "real_time" || column == "cpu_time";
    const bool is_text = column == "name" || column == "time_unit" || column == "label" ||
                         column.starts_with("error_");
    if (is_text || column.empty() || column == "iterations" ||
        (cells[i].empty() && column != "real_time"))
      continue;
    const auto number = number_in(cells[i], heading.separator);
    if (is_time && !(number >= 0.0))
      lines.reject(line,
                   fmt::format("{}: expected a time of 0 or more, found '{}'", column, cells[i]));
    // A column of words is someone's remarks, and no counter.
    if (number || to_number<double>(cells[i]))
      row.figures.emplace_back(column, is_time ? *number * base.factor : number);
  }
}

/// What a `GbenchRow` points into.
struct CsvRow {
  Line line;
  const GbenchHeading* heading;
  Cells cells;
};

GbenchRow row_without_figures(const CsvRow& text) {
  const auto cell = [&](std::string_view column) { return text.heading->cell(text.cells, column); };
  GbenchRow row{.name = cell("name"),
                .iterations = number_in(cell("iterations"), text.heading->separator),
                .message = cell("error_message")};
  const std::string errored = lower_case(cell("error_occurred"));
  if (errored == "true" || (errored == "false" && !row.message.empty()))
    row.status = errored == "true" ? Status::failed : Status::skipped;
  return row;
}

MaybeRecord read_gbench_csv(const TextInput& input) {
  Record record;
  std::deque<GbenchHeading> headings;
  std::deque<CsvRow> texts;
  std::vector<GbenchRow> rows;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (auto found = gbench_heading(line->text)) {
      headings.push_back(std::move(*found));
      continue;
    }
    if (headings.empty()) {
      if (!record.started_unix_time)
        record.started_unix_time =
            parse_date(cells_of(line->text, separator_of(line->text)).front());
      continue;
    }
    const GbenchHeading* heading = &headings.back();
    Cells cells = cells_of(line->text, heading->separator);
    const bool is_noise =
        std::count_if(cells.begin(), cells.end(), [](auto& cell) { return !cell.empty(); }) < 2 ||
        (cells.size() < 5 && !line->text.starts_with('"'));
    if (is_noise || (line->is_cut_off && cells.size() < heading->columns.size())) continue;

    rows.push_back(
        row_without_figures(texts.emplace_back(CsvRow{*line, heading, std::move(cells)})));
    if (rows.back().name.empty()) lines.reject(*line, "the row has no name");
  }
  if (headings.empty()) return std::nullopt;
  GbenchCases cases;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    GbenchRow& row = rows[at];
    cases.find_aggregate_by_suffix(row, std::span(rows).subspan(at + 1));
    if (row.status == Status::ok && row.aggregate != "BigO" && row.aggregate != "RMS" &&
        row.aggregate != "cv")
      read_figures(lines, texts[at].line, *texts[at].heading, texts[at].cells, row);
    cases.add(row);
  }
  record.results = std::move(cases).finish();
  return record;
}

}  // namespace

Format gbench_csv_format() {
  return {.title = "Google Benchmark", .source = "gbench", .read_text = read_gbench_csv};
}

}  // namespace hiwater
