// Reads hyperfine's CSV export, which has statistics in seconds and no samples:
//   command,mean,stddev,median,user,system,min,max,parameter_n

#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

Result read_hyperfine_row(const Lines& lines, const Line& line,
                          const std::vector<std::string>& header,
                          const std::vector<std::string>& cells, char separator) {
  const auto seconds = [&](std::string_view name) {
    const std::string& cell = cells[*find_column(header, {name})];
    const auto number = parse_cell_number(cell, separator);
    if (!(number >= 0.0))
      lines.reject(line, fmt::format("{}: expected a time of 0 s or more, found '{}'", name, cell));
    return *number;
  };
  Result result{cells[*find_column(header, {"command"})]};
  constexpr std::string_view prefix = "parameter_";
  for (std::size_t at = 0; at < header.size(); ++at) {
    if (header[at].starts_with(prefix)) result.params[header[at].substr(prefix.size())] = cells[at];
  }
  Metric time = new_metric(metric::time, seconds("median"));
  for (const char* name : {"mean", "stddev", "min", "max"}) {
    const auto column = find_column(header, {name});
    if (column && !cells[*column].empty()) time.statistics[name] = seconds(name);
  }
  result.metrics = {
      time, new_metric(metric::cpu_time, seconds("user") + seconds("system"), "", "the mean")};
  return result;
}

std::vector<std::string> column_names_in(std::string_view line) {
  std::vector<std::string> names = cells_of(line, separator_of(line));
  for (std::string& name : names) name = name.starts_with("parameter_") ? name : lower_case(name);
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

bool is_hyperfine_header(std::string_view line) {
  if (!contains_any_case(line, "median")) return false;
  const std::vector<std::string> names = column_names_in(line);
  const auto has = [&](std::string_view name) { return find_column(names, {name}).has_value(); };
  return has("command") && has("median") && has("user") && has("system");
}

MaybeRecord read_hyperfine_csv(const TextInput& input) {
  Record record;
  std::vector<std::string> header;
  char separator = ',';
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (is_hyperfine_header(line->text)) {
      header = column_names_in(line->text);
      separator = separator_of(line->text);
      continue;
    }
    if (header.empty()) continue;
    const std::vector<std::string> cells = cells_of(line->text, separator);
    const auto filled =
        std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
    if (filled < 3 && !line->is_unterminated) continue;  // A remark that someone added, not a row.
    if (cells.size() < header.size()) lines.reject_width(*line, header.size(), cells.size());
    add_result(record.results, read_hyperfine_row(lines, *line, header, cells, separator));
  }
  return record;
}

}  // namespace

Format hyperfine_csv_format() {
  return {.title = "hyperfine",
          .source = "hyperfine",
          .recognises_line = is_hyperfine_header,
          .read_text = read_hyperfine_csv};
}

}  // namespace hiwater
