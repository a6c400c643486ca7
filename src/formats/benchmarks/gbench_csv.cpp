// Reads Google Benchmark's CSV, which may follow a preamble that holds the date:
//   name,iterations,real_time,cpu_time,time_unit,bytes_per_second,…
//   "BM_sort/8",1000,2.5,2.25,ms,,…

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

struct GbenchHeader {
  char separator;
  Cells columns;

  std::string_view cell(const Cells& row, std::string_view column) const {
    const auto index = find_column(columns, {column});
    return index && *index < row.size() ? row[*index] : std::string_view();
  }
};

std::optional<GbenchHeader> parse_gbench_header(std::string_view line) {
  if (!contains_any_case(line, "real_time") || !contains_any_case(line, "cpu_time"))
    return std::nullopt;
  GbenchHeader header{separator_of(line), cells_of(line, separator_of(line))};
  for (std::string& column : header.columns) {
    for (const char* standard_name :
         {"name", "iterations", "real_time", "cpu_time", "time_unit", "bytes_per_second",
          "items_per_second", "label", "error_occurred", "error_message"}) {
      if (lower_case(column) == standard_name) column = standard_name;
    }
  }
  return header.cell(header.columns, "name").empty() ||
                 header.cell(header.columns, "real_time").empty()
             ? std::nullopt
             : std::optional(header);
}

void read_figures(const Lines& lines, const Line& line, const GbenchHeader& header,
                  const Cells& cells, GbenchRow& row) {
  const BaseUnit base = to_base_unit(lower_case(header.cell(cells, "time_unit")));
  if (base.name != unit::seconds) lines.reject(line, "time_unit: expected ns, us, ms or s");
  for (std::size_t i = 0; i < std::min(cells.size(), header.columns.size()); ++i) {
    const std::string& column = header.columns[i];
    const bool is_time = column == "real_time" || column == "cpu_time";
    const bool is_text = column == "name" || column == "time_unit" || column == "label" ||
                         column.starts_with("error_");
    if (is_text || column.empty() || column == "iterations" ||
        (cells[i].empty() && column != "real_time"))
      continue;
    const auto number = parse_cell_number(cells[i], header.separator);
    if (is_time && !(number >= 0.0))
      lines.reject(line,
                   fmt::format("{}: expected a time of 0 or more, found '{}'", column, cells[i]));
    // A non-numeric cell is a remark that someone added, not a counter.
    if (number || to_number<double>(cells[i]))
      row.figures.emplace_back(column, is_time ? *number * base.factor : number);
  }
}

/// Owns the text that a `GbenchRow`'s string views point into.
struct CsvRow {
  Line line;
  std::shared_ptr<const GbenchHeader> header;
  Cells cells;
};

GbenchRow row_without_figures(const CsvRow& text) {
  const auto cell = [&](std::string_view column) { return text.header->cell(text.cells, column); };
  GbenchRow row{.name = cell("name"),
                .iterations = parse_cell_number(cell("iterations"), text.header->separator),
                .message = cell("error_message")};
  const std::string errored = lower_case(cell("error_occurred"));
  if (errored == "true" || (errored == "false" && !row.message.empty()))
    row.status = errored == "true" ? Status::failed : Status::skipped;
  return row;
}

bool is_gbench_csv_header(std::string_view line) { return parse_gbench_header(line).has_value(); }

MaybeRecord read_gbench_csv(const TextInput& input) {
  Record record;
  std::shared_ptr<const GbenchHeader> header;
  GbenchCases cases;
  // The rows that wait for their followers, which tell whether they are aggregates.
  std::deque<CsvRow> texts;
  std::vector<GbenchRow> rows;
  Lines lines(input);
  const auto add_oldest_row = [&] {
    GbenchRow& row = rows.front();
    cases.move_suffix_to_aggregate(row, std::span(rows).subspan(1));
    if (row.status == Status::ok && row.aggregate != "BigO" && row.aggregate != "RMS" &&
        row.aggregate != "cv")
      read_figures(lines, texts.front().line, *texts.front().header, texts.front().cells, row);
    cases.add(row);
    rows.erase(rows.begin());
    texts.pop_front();
  };
  while (const auto line = lines.next()) {
    if (auto found = parse_gbench_header(line->text)) {
      header = std::make_shared<GbenchHeader>(std::move(*found));
      continue;
    }
    if (!header) {
      if (!record.started_unix_time)
        record.started_unix_time =
            parse_date(cells_of(line->text, separator_of(line->text)).front());
      continue;
    }
    Cells cells = cells_of(line->text, header->separator);
    const bool is_noise =
        std::count_if(cells.begin(), cells.end(), [](auto& cell) { return !cell.empty(); }) < 2 ||
        (cells.size() < 5 && !line->text.starts_with('"'));
    if (is_noise || (line->is_unterminated && cells.size() < header->columns.size())) continue;

    rows.push_back(
        row_without_figures(texts.emplace_back(CsvRow{*line, header, std::move(cells)})));
    if (rows.back().name.empty()) lines.reject(*line, "the row has no name");
    if (rows.size() > GbenchCases::rows_of_lookahead) add_oldest_row();
  }
  while (!rows.empty()) add_oldest_row();
  record.results = std::move(cases).finish();
  return record;
}

}  // namespace

Format gbench_csv_format() {
  return {.title = "Google Benchmark",
          .source = "gbench",
          .recognises_line = is_gbench_csv_header,
          .read_text = read_gbench_csv};
}

}  // namespace hiwater
