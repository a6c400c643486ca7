#include <fmt/format.h>

#include <algorithm>

#include "base/dates.hpp"
#include "base/text.hpp"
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
  if (base.name != unit::seconds && row.aggregate != "cv")
    lines.reject(line, "time_unit: expected ns, us, ms or s");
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

MaybeRecord read_gbench_csv(const TextInput& input) {
  Record record;
  GbenchCases cases;
  std::optional<GbenchHeading> heading;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (auto found = gbench_heading(line->text)) {
      heading = std::move(found);
      continue;
    }
    if (!heading) {
      if (!record.started_unix_time)
        record.started_unix_time =
            parse_date(cells_of(line->text, separator_of(line->text)).front());
      continue;
    }
    const Cells cells = cells_of(line->text, heading->separator);
    const bool is_noise =
        std::count_if(cells.begin(), cells.end(), [](auto& cell) { return !cell.empty(); }) < 2 ||
        (cells.size() < 5 && !line->text.starts_with('"'));
    if (is_noise || (line->is_cut_off && cells.size() < heading->columns.size())) continue;

    GbenchRow row{.name = heading->cell(cells, "name"),
                  .message = heading->cell(cells, "error_message")};
    const std::string errored = lower_case(heading->cell(cells, "error_occurred"));
    if (errored == "true" || (errored == "false" && !row.message.empty()))
      row.status = errored == "true" ? Status::failed : Status::skipped;
    const auto next = Lines(lines).next();
    const Cells next_cells =
        next && row.name.ends_with("_mean") ? cells_of(next->text, heading->separator) : Cells();
    find_aggregate_by_suffix(row, cases.last_name(), heading->cell(next_cells, "name"));
    if (row.name.empty()) lines.reject(*line, "the row has no name");
    if (row.status == Status::ok && row.aggregate != "BigO" && row.aggregate != "RMS")
      read_figures(lines, *line, *heading, cells, row);
    cases.add(row);
  }
  if (!heading) return std::nullopt;
  record.results = std::move(cases).finish();
  return record;
}

}  // namespace

Format gbench_csv_format() {
  return {.title = "Google Benchmark", .source = "gbench", .read_text = read_gbench_csv};
}

}  // namespace hiwater
