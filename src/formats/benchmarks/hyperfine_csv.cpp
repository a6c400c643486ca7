#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

Result read_hyperfine_row(const Lines& lines, const Line& line,
                          const std::vector<std::string>& heading,
                          const std::vector<std::string>& cells, char separator) {
  const auto seconds = [&](std::string_view name) {
    const std::string& cell = cells[*column_among(heading, {name})];
    const auto number = number_in(cell, separator);
    if (!(number >= 0.0))
      lines.reject(line, fmt::format("{}: expected a time of 0 s or more, found '{}'", name, cell));
    return *number;
  };
  Result result{cells[*column_among(heading, {"command"})]};
  constexpr std::string_view prefix = "parameter_";
  for (std::size_t at = 0; at < heading.size(); ++at) {
    if (heading[at].starts_with(prefix))
      result.params[heading[at].substr(prefix.size())] = cells[at];
  }
  Metric time = new_metric(metric::time, seconds("median"));
  for (const char* name : {"mean", "stddev", "min", "max"}) {
    const auto column = column_among(heading, {name});
    if (column && !cells[*column].empty()) time.statistics[name] = seconds(name);
  }
  result.metrics = {
      time, new_metric(metric::cpu_time, seconds("user") + seconds("system"), "", "the mean")};
  return result;
}

MaybeRecord read_hyperfine_csv(const TextInput& input) {
  Record record;
  std::vector<std::string> heading;
  char separator = ',';
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (contains_any_case(line->text, "median")) {
      std::vector<std::string> names = cells_of(line->text, separator_of(line->text));
      for (std::string& name : names)
        name = name.starts_with("parameter_") ? name : lower_case(name);
      const auto has = [&](std::string_view name) {
        return column_among(names, {name}).has_value();
      };
      if (has("command") && has("median") && has("user") && has("system")) {
        while (names.back().empty()) names.pop_back();
        heading = std::move(names);
        separator = separator_of(line->text);
        continue;
      }
    }
    if (heading.empty()) continue;
    const std::vector<std::string> cells = cells_of(line->text, separator);
    const auto filled =
        std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
    if (filled < 3 && !line->is_cut_off) continue;  // Someone's remark.
    if (cells.size() < heading.size())
      lines.reject(*line, fmt::format("expected {}, found {}", counted(heading.size(), "field"),
                                      cells.size()));
    record.results.push_back(read_hyperfine_row(lines, *line, heading, cells, separator));
  }
  return heading.empty() ? std::nullopt : MaybeRecord(record);
}

}  // namespace

Format hyperfine_csv_format() {
  return {.title = "hyperfine", .source = "hyperfine", .read_text = read_hyperfine_csv};
}

}  // namespace hiwater
