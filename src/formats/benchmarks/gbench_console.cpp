// Reads Google Benchmark's console table. Its times have only three digits, so JSON is preferable.
//   Benchmark      Time       CPU   Iterations UserCounters...
//   BM_sort/8   10.0 ns   10.0 ns     56000000 rows=1.5k/s

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>
#include <utility>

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

bool is_gbench_console_header(std::string_view line) {
  if (!contains_any_case(line, "iterations")) return false;
  const ConsoleWords tokens = words(line);
  return tokens.size() >= 4 && lower_case(join({tokens.begin(), tokens.begin() + 4}, " ")) ==
                                   "benchmark time cpu iterations";
}

/// The text from the start of one word of a line to the end of another.
std::string_view spanning(std::string_view first, std::string_view last) {
  return {first.data(), last.data() + last.size()};
}

/// Groups the words of a tabular header into counter names, which may have spaces. `tokens` starts
/// with "Iterations". A name is right-aligned in a column that is at least 10 wide.
std::vector<std::string> names_by_column_width(std::span<const std::string_view> tokens) {
  constexpr std::ptrdiff_t min_width_with_gap = 11;
  std::vector<std::string_view> names;
  const char* column_start = tokens.front().end();
  std::size_t first = 1;
  for (std::size_t last = 1; last < tokens.size(); ++last) {
    const bool is_before_wide_gap =
        last + 1 == tokens.size() || tokens[last + 1].data() - tokens[last].end() > 1;
    if (tokens[last].end() - column_start >= min_width_with_gap ||
        (is_before_wide_gap && names.empty())) {
      names.push_back(spanning(tokens[first], tokens[last]));
    } else if (is_before_wide_gap) {
      names.back() = spanning(names.back(), tokens[last]);  // Too narrow to be a column.
    } else {
      continue;
    }
    first = last + 1;
    column_start = tokens[last].end();
  }
  return {names.begin(), names.end()};
}

class ConsoleTable {
 public:
  explicit ConsoleTable(const Lines& lines) : lines_(lines) {}

  void read_header(std::string_view line) {
    while (!rows_.empty()) add_oldest_row();
    ConsoleWords tokens = words(line);
    next_row_has_no_counters_ = tokens.size() == 4;
    // With --benchmark_counters_tabular, the counters' names are here and not in the rows.
    std::erase(tokens, "UserCounters...");
    names_if_one_word_each_.assign(tokens.begin() + 4, tokens.end());
    names_by_width_ = names_by_column_width(std::span(tokens).subspan(3));
  }

  void read_line(const Line& line) {
    if (!read_row(line, texts_.emplace_back(line.text))) texts_.pop_back();
    if (rows_.size() > GbenchCases::rows_of_lookahead) add_oldest_row();
  }

  std::vector<Result> finish() {
    while (!rows_.empty()) add_oldest_row();
    std::vector<Result> results = std::move(cases_).finish();
    for (Result& result : results) {
      for (Metric& metric : result.metrics) {
        const auto known = counter_units_.find(metric.name);
        if (!metric.unit.empty() || known == counter_units_.end()) continue;
        metric.unit = known->second;
        if (metric.unit == unit::per_second) metric.better = Direction::higher;
      }
    }
    return results;
  }

 private:
  void add_oldest_row() {
    cases_.move_suffix_to_aggregate(rows_.front(), std::span(rows_).subspan(1));
    cases_.add(rows_.front());
    rows_.erase(rows_.begin());
    texts_.pop_front();
  }

  /// Returns false if `text` is not a row. Names may contain spaces, so a row is found by its
  /// numbers.
  bool read_row(const Line& line, std::string_view text) {
    const ConsoleWords tokens = words(text);
    for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
      const std::string_view name = spanning(tokens.front(), tokens[at - 1]);
      const bool has_failed = tokens[at] == "ERROR" && tokens[at + 1] == "OCCURRED:";
      if (has_failed || tokens[at] == "SKIPPED:") {
        std::string_view message = text.substr(
            std::min(text.find('\'', tokens[at].data() - text.data()), text.size() - 1) + 1);
        if (message.ends_with('\'')) message.remove_suffix(1);
        rows_.push_back({.name = name,
                         .status = has_failed ? Status::failed : Status::skipped,
                         .message = message});
        next_row_has_no_counters_ = false;
        return true;
      }
      const auto iterations =
          at + 4 < tokens.size() ? to_number<std::uint64_t>(tokens[at + 4]) : std::nullopt;
      if (!iterations) continue;
      const auto time = seconds_at(tokens, at);
      const auto cpu_time = seconds_at(tokens, at + 2);
      if (!time || !cpu_time) continue;
      rows_.push_back({.name = name,
                       .iterations = static_cast<double>(*iterations),
                       .figures = {{"real_time", time}, {"cpu_time", cpu_time}}});
      const auto rest = std::span(tokens).subspan(at + 5);
      if (names_if_one_word_each_.empty()) {
        read_named_counters(rest);
      } else {
        read_counter_columns(line, rest);
      }
      return true;
    }
    return false;
  }

  void add_counter(std::string_view name, std::string_view text) {
    const auto value = parse_counter(name, text);
    if (!value || name.empty()) return;
    rows_.back().figures.emplace_back(name, value);
    if (text.ends_with('s'))
      counter_units_.emplace(name, text.ends_with("/s") ? unit::per_second : unit::seconds);
  }

  void read_counter_columns(const Line& line, std::span<const std::string_view> cells) {
    const auto is_value = [](std::string_view cell) {
      return parse_counter("", cell) || contains_any_case(cell, "nan") ||
             contains_any_case(cell, "inf");
    };
    const auto value_count =
        static_cast<std::size_t>(std::ranges::find_if_not(cells, is_value) - cells.begin());
    const auto& names =
        value_count >= names_if_one_word_each_.size() ? names_if_one_word_each_ : names_by_width_;
    // A row may have no counters at all.
    if (value_count > 0 && value_count < names.size() && !line.is_unterminated)
      lines_.reject(line, "the counters do not match the header's columns",
                    "have the program write JSON");
    for (std::size_t at = 0; at < std::min(value_count, names.size()); ++at)
      add_counter(names[at], cells[at]);
  }

  /// A row has its counters as "name=value", sorted by name, and then a label of free text. Before
  /// version 1.5, the rates came in between, as "1.2GB/s 3M items/s".
  void read_named_counters(std::span<const std::string_view> rest) {
    bool is_in_label = std::exchange(next_row_has_no_counters_, false);
    std::string_view previous_name;
    for (std::size_t at = 0, first = 0; at < rest.size(); ++at) {
      const std::size_t equals_at = rest[at].rfind('=');
      if (equals_at != std::string_view::npos) {
        const std::string_view name = spanning(rest[first], rest[at].substr(0, equals_at));
        const bool is_rate = rest[at].ends_with("/s");
        is_in_label = !is_rate && (is_in_label || name <= std::exchange(previous_name, name) ||
                                   name.find(", ") != std::string_view::npos);
        if (is_in_label && at == 0) {
          label_names_.emplace(name);
        } else if (!is_in_label && !label_names_.contains(name)) {
          add_counter(name, rest[at].substr(equals_at + 1));
        }
      } else if (rest[at].ends_with("B/s")) {
        add_counter(metric::bytes_per_second, rest[at]);
      } else if (rest[at] == "items/s" && at > 0) {
        // That version printed this rate with binary prefixes too.
        rows_.back().figures.emplace_back(metric::items_per_second,
                                          parse_counter(metric::bytes_per_second, rest[at - 1]));
      } else {
        continue;  // Part of a name with a space, or of the label.
      }
      first = at + 1;
    }
  }

  const Lines& lines_;
  std::vector<std::string> names_if_one_word_each_;
  std::vector<std::string> names_by_width_;
  bool next_row_has_no_counters_ = false;  // A header describes only its first row.
  std::set<std::string, std::less<>>
      label_names_;  // Such as "P", once a label has started with "P=1".
  std::map<std::string, const char*> counter_units_;

  // The rows that wait for their followers, which tell whether they are aggregates.
  std::deque<std::string> texts_;  // What `rows_` points into.
  std::vector<GbenchRow> rows_;
  GbenchCases cases_;
};

MaybeRecord read_gbench_console(const TextInput& input) {
  Record record;
  std::optional<ConsoleTable> table;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (is_gbench_console_header(line->text)) {
      (table ? *table : table.emplace(lines)).read_header(line->text);
    } else if (table) {
      table->read_line(*line);
    } else if (!record.started_unix_time) {
      record.started_unix_time = parse_date(line->text);
    }
  }
  if (!table) return std::nullopt;
  record.results = table->finish();
  return record;
}

}  // namespace

Format gbench_console_format() {
  return {.title = "Google Benchmark",
          .source = "gbench console",
          .recognises_line = is_gbench_console_header,
          .read_text = read_gbench_console};
}

}  // namespace hiwater
