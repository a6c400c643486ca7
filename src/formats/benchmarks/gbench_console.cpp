// Reads Google Benchmark's console table. Its times have only three digits, so JSON is preferable.
//   Benchmark      Time       CPU   Iterations UserCounters...
//   BM_sort/8   10.0 ns   10.0 ns     56000000 rows=1.5k/s

#include <cmath>
#include <deque>
#include <set>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/benchmarks/gbench_rows.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

using ConsoleWords = std::vector<std::string_view>;

/// Parses a counter with an SI or binary prefix: "1.5k", "3Gi/s", or "12ns" for an inverted rate.
std::optional<double> parse_counter(std::string_view name, std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789.+-e"), text.size());
  const auto number = parse_cell_number(text.substr(0, end));
  std::string_view suffix = text.substr(end);
  for (const std::string_view unit : {"/s", "s", "B", "%"}) {
    if (suffix.ends_with(unit)) suffix.remove_suffix(unit.size());
  }
  if (!number || suffix.empty()) return number;
  // Before version 1.8.3, binary prefixes had no "i". bytes_per_second always uses powers of 1024.
  const double prefix_base =
      suffix.ends_with('i') || name == metric::bytes_per_second ? 1024 : 1000;
  if (suffix.ends_with('i')) suffix.remove_suffix(1);
  const std::size_t prefix_index =
      suffix.size() == 1
          ? std::string_view("afpnum kMGTPE").find(suffix[0] == 'K' ? 'k' : suffix[0])
          : std::string_view::npos;
  if (prefix_index == std::string_view::npos) return std::nullopt;
  return *number *
         std::pow(prefix_index < 6 ? 1000 : prefix_base, static_cast<double>(prefix_index) - 6);
}

std::optional<double> seconds_at(const ConsoleWords& tokens, std::size_t at) {
  const BaseUnit base = to_base_unit(lower_case(tokens[at + 1]));
  const auto number = parse_cell_number(tokens[at]);
  return base.name == unit::seconds && number >= 0.0 ? std::optional(*number * base.factor)
                                                     : std::nullopt;
}

class ConsoleTable {
 public:
  void read_header(const ConsoleWords& tokens) {
    // With --benchmark_counters_tabular, the counters' names are here and not in the rows.
    columns_.assign(tokens.begin() + 4, tokens.end());
    std::erase(columns_, "UserCounters...");
  }

  /// `line` must outlive the rows. Names may contain spaces, so a row is found by its numbers.
  void read_line(std::string_view line, const ConsoleWords& tokens) {
    const auto name_before = [&](std::string_view word) {
      return trim(line.substr(0, word.data() - line.data()));
    };
    for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
      const bool has_failed = tokens[at] == "ERROR" && tokens[at + 1] == "OCCURRED:";
      if (has_failed || tokens[at] == "SKIPPED:") {
        std::string_view message = line.substr(
            std::min(line.find('\'', tokens[at].data() - line.data()), line.size() - 1) + 1);
        if (message.ends_with('\'')) message.remove_suffix(1);
        rows_.push_back({.name = name_before(tokens[at]),
                         .status = has_failed ? Status::failed : Status::skipped,
                         .message = message});
        return;
      }
      const auto iterations =
          at + 4 < tokens.size() ? to_number<std::uint64_t>(tokens[at + 4]) : std::nullopt;
      if (!iterations) continue;
      const auto time = seconds_at(tokens, at);
      const auto cpu_time = seconds_at(tokens, at + 2);
      if (!time || !cpu_time) continue;
      rows_.push_back({.name = name_before(tokens[at]),
                       .iterations = static_cast<double>(*iterations),
                       .figures = {{"real_time", time}, {"cpu_time", cpu_time}}});
      read_counters({tokens.begin() + static_cast<std::ptrdiff_t>(at + 5), tokens.end()});
      return;
    }
  }

  std::vector<Result> finish() {
    GbenchCases cases;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      cases.find_aggregate_by_suffix(rows_[at], std::span(rows_).subspan(at + 1));
      cases.add(rows_[at]);
    }
    std::vector<Result> results = std::move(cases).finish();
    for (Result& result : results) {
      for (Metric& metric : result.metrics) {
        if (!metric.unit.empty() || !rate_counters_.contains(metric.name)) continue;
        metric.unit = unit::per_second;
        metric.better = Direction::higher;
      }
    }
    return results;
  }

 private:
  void read_counters(const ConsoleWords& rest) {
    for (std::size_t at = 0; at < rest.size(); ++at) {
      const std::size_t equals_at = rest[at].rfind('=');
      const bool is_named = equals_at != std::string_view::npos;
      if (!is_named && at >= columns_.size()) continue;
      const std::string_view name = is_named ? rest[at].substr(0, equals_at) : columns_[at];
      const auto value = parse_counter(name, rest[at].substr(equals_at + 1));
      if (!value || name.empty()) continue;
      rows_.back().figures.emplace_back(name, value);
      if (rest[at].ends_with("/s")) rate_counters_.insert(name);
    }
  }

  ConsoleWords columns_;
  std::vector<GbenchRow> rows_;
  std::set<std::string_view> rate_counters_;
};

MaybeRecord read_gbench_console(const TextInput& input) {
  Record record;
  std::optional<ConsoleTable> table;
  std::deque<std::string> line_storage;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (!table && !record.started_unix_time) record.started_unix_time = parse_date(line->text);
    if (!table && !contains_any_case(line->text, "iterations")) continue;
    const std::string& text = line_storage.emplace_back(without_colours(line->text));
    const ConsoleWords tokens = words(text);
    if (tokens.size() >= 4 && lower_case(join({tokens.begin(), tokens.begin() + 4}, " ")) ==
                                  "benchmark time cpu iterations") {
      (table ? *table : table.emplace()).read_header(tokens);
    } else if (table) {
      table->read_line(text, tokens);
    }
  }
  if (!table) return std::nullopt;
  record.results = table->finish();
  return record;
}

}  // namespace

Format gbench_console_format() {
  return {
      .title = "Google Benchmark", .source = "gbench console", .read_text = read_gbench_console};
}

}  // namespace hiwater
