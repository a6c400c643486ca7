// Google Benchmark's console table. Its times have three digits, so JSON is better where it can be
// had.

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

/// "1.5k", "3Gi/s", or "12ns" for the inverse of a rate.
std::optional<double> counter_in(std::string_view name, std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789.+-e"), text.size());
  const auto number = number_in(text.substr(0, end));
  std::string_view suffix = text.substr(end);
  for (const std::string_view unit : {"/s", "s", "B", "%"}) {
    if (suffix.ends_with(unit)) suffix.remove_suffix(unit.size());
  }
  if (!number || suffix.empty()) return number;
  // Before 1.8.3, powers of 1024 had no i. Bytes are always counted in them.
  const double step = suffix.ends_with('i') || name == metric::bytes_per_second ? 1024 : 1000;
  if (suffix.ends_with('i')) suffix.remove_suffix(1);
  const std::size_t place =
      suffix.size() == 1
          ? std::string_view("afpnum kMGTPE").find(suffix[0] == 'K' ? 'k' : suffix[0])
          : std::string_view::npos;
  if (place == std::string_view::npos) return std::nullopt;
  return *number * std::pow(place < 6 ? 1000 : step, static_cast<double>(place) - 6);
}

std::optional<double> seconds_at(const ConsoleWords& all, std::size_t at) {
  const BaseUnit base = to_base_unit(lower_case(all[at + 1]));
  const auto number = number_in(all[at]);
  return base.name == unit::seconds && number >= 0.0 ? std::optional(*number * base.factor)
                                                     : std::nullopt;
}

class ConsoleTable {
 public:
  void read_heading(const ConsoleWords& all) {
    // With --benchmark_counters_tabular, the counters' names are here and not in the rows.
    columns_.assign(all.begin() + 4, all.end());
    std::erase(columns_, "UserCounters...");
  }

  /// `line` must outlive the rows. A name may hold spaces, so a row is known by its figures.
  void read_line(std::string_view line, const ConsoleWords& all) {
    const auto name_before = [&](std::string_view word) {
      return trim(line.substr(0, word.data() - line.data()));
    };
    for (std::size_t at = 1; at + 1 < all.size(); ++at) {
      const bool has_failed = all[at] == "ERROR" && all[at + 1] == "OCCURRED:";
      if (has_failed || all[at] == "SKIPPED:") {
        std::string_view message = line.substr(
            std::min(line.find('\'', all[at].data() - line.data()), line.size() - 1) + 1);
        if (message.ends_with('\'')) message.remove_suffix(1);
        rows_.push_back({.name = name_before(all[at]),
                         .status = has_failed ? Status::failed : Status::skipped,
                         .message = message});
        return;
      }
      const auto iterations =
          at + 4 < all.size() ? to_number<std::uint64_t>(all[at + 4]) : std::nullopt;
      if (!iterations) continue;
      const auto time = seconds_at(all, at);
      const auto cpu_time = seconds_at(all, at + 2);
      if (!time || !cpu_time) continue;
      rows_.push_back({.name = name_before(all[at]),
                       .iterations = static_cast<double>(*iterations),
                       .figures = {{"real_time", time}, {"cpu_time", cpu_time}}});
      read_counters({all.begin() + static_cast<std::ptrdiff_t>(at + 5), all.end()});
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
        if (!metric.unit.empty() || !rates_.contains(metric.name)) continue;
        metric.unit = unit::per_second;
        metric.better = Direction::higher;
      }
    }
    return results;
  }

 private:
  void read_counters(const ConsoleWords& rest) {
    for (std::size_t at = 0; at < rest.size(); ++at) {
      const std::size_t mark = rest[at].rfind('=');
      const bool is_named = mark != std::string_view::npos;
      if (!is_named && at >= columns_.size()) continue;
      const std::string_view name = is_named ? rest[at].substr(0, mark) : columns_[at];
      const auto value = counter_in(name, rest[at].substr(mark + 1));
      if (!value || name.empty()) continue;
      rows_.back().figures.emplace_back(name, value);
      if (rest[at].ends_with("/s")) rates_.insert(name);
    }
  }

  ConsoleWords columns_;
  std::vector<GbenchRow> rows_;
  std::set<std::string_view> rates_;
};

MaybeRecord read_gbench_console(const TextInput& input) {
  Record record;
  std::optional<ConsoleTable> table;
  std::deque<std::string> kept;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (!table && !record.started_unix_time) record.started_unix_time = parse_date(line->text);
    if (!table && !contains_any_case(line->text, "iterations")) continue;
    const std::string& text = kept.emplace_back(without_colours(line->text));
    const ConsoleWords all = words(text);
    if (all.size() >= 4 &&
        lower_case(join({all.begin(), all.begin() + 4}, " ")) == "benchmark time cpu iterations") {
      (table ? *table : table.emplace()).read_heading(all);
    } else if (table) {
      table->read_line(text, all);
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
