// Reads Google Benchmark's JSON:
//   {"context": {…}, "benchmarks": [{"name": "BM_sort/8", "real_time": 3, "time_unit": "us", …}]}

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/benchmarks/gbench_rows.hpp"
#include "formats/figures.hpp"
#include "formats/format.hpp"
#include "formats/json_in_text.hpp"

namespace hiwater {
namespace {

using json::Node;

bool is_bookkeeping(std::string_view key) {
  constexpr std::array<std::string_view, 4> keys{"repetitions", "repetition_index", "threads",
                                                 "iterations"};
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

/// Visits the members once, as there may be 100,000 rows. Returns whether the row has "run_type"
/// and "run_name", which older versions lack. Flattened because in a large translation unit the
/// compiler stops inlining the key comparisons, which slows an import by a tenth.
[[gnu::flatten]] bool read_row(const Node& node, GbenchRow& row) {
  row.figures.clear();
  row = {.figures = std::move(row.figures)};  // Keeps their capacity.
  std::string_view run_name;
  double seconds_per_unit = 1e-9;
  bool has_run_type = false;
  for (const auto& [key, value] : node.members()) {
    if (key == "name") {
      row.name = value.text();
    } else if (key == "run_name") {
      run_name = value.text();
    } else if (key == "run_type") {
      has_run_type = true;
    } else if (key == "aggregate_name") {
      row.aggregate = value.text();
    } else if (key == "family_index" || key == "per_family_instance_index") {
      if (!row.instance) row.instance.emplace();
      (key == "family_index" ? row.instance->first : row.instance->second) = value.number();
    } else if (key == "time_unit") {
      const BaseUnit base = to_base_unit(value.text());
      if (base.name != unit::seconds) value.reject("expected ns, us, ms or s");
      seconds_per_unit = base.factor;
    } else if (key == "error_occurred" || key == "skipped") {
      if (value.boolean()) row.status = key == "skipped" ? Status::skipped : Status::failed;
    } else if (key == "error_message" || key == "skip_message") {
      row.message = value.text();
    } else if (const Node::Kind kind = value.kind(); kind == Node::Kind::null) {
      row.figures.emplace_back(key, std::nullopt);
    } else if (key == "real_time" || key == "cpu_time") {
      row.figures.emplace_back(key, seconds_in(value));
    } else if (kind == Node::Kind::number && !is_bookkeeping(key)) {
      row.figures.emplace_back(key, value.number());
    }
  }
  if (row.name.empty()) node.reject("\"name\" is missing");
  if (!run_name.empty()) row.name = run_name;
  for (auto& [key, value] : row.figures) {
    if (value && (key == "real_time" || key == "cpu_time")) *value *= seconds_per_unit;
  }
  return has_run_type && !run_name.empty();
}

void add_row(GbenchCases& cases, const Node& node, const GbenchRow& row) {
  const auto is_time = [](const auto& figure) { return figure.first == "real_time"; };
  if (row.status == Status::ok && row.aggregate.empty() &&
      std::ranges::none_of(row.figures, is_time))
    node.reject("\"real_time\" is missing");
  cases.add(row);
}

void add_rows(GbenchCases& cases, const std::vector<Node>& rows) {
  GbenchRow row;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!read_row(rows[i], row)) {
      row.iterations = rows[i].number_at("iterations");
      std::vector<GbenchRow> following;
      for (std::size_t next = i + 1;
           next < std::min(i + 1 + GbenchCases::rows_of_lookahead, rows.size()); ++next)
        following.push_back({.name = rows[next].at("name").text(),
                             .iterations = rows[next].number_at("iterations")});
      cases.move_suffix_to_aggregate(row, following);
    }
    add_row(cases, rows[i], row);
  }
}

Record record_of(GbenchCases cases, const std::optional<Node>& context) {
  Record record{.results = std::move(cases).finish()};
  if (!context) return record;
  set_start_date(record, context->label_at("date"));
  record.machine.name = context->label_at("host_name");
  if (const auto count = context->number_at("num_cpus"); count > 0.0 && count < 1e6)
    record.machine.cpu_count = static_cast<int>(*count);
  return record;
}

bool is_gbench_json(const Node& root) {
  const auto list = root.find("benchmarks");
  const auto first = root.first_item_at("benchmarks");
  return list && list->kind() == Node::Kind::array &&
         (root.find("context") || (first && first->find("real_time")));
}

Record read_gbench_json(const Node& root, const ReadHints& /*hints*/) {
  GbenchCases cases;
  add_rows(cases, root.items_at("benchmarks"));
  return record_of(std::move(cases), root.find("context"));
}

/// Skips white space, and then consumes `token` if that comes next.
bool take_token(TextBuffer& input, char token) {
  input.fill(kib);
  input.consume(input.text().find_first_not_of(" \t\n"));
  if (!input.text().starts_with(token)) return false;
  input.consume(1);
  return true;
}

/// Parses one row at a time, since the whole document would take three times the file's size.
MaybeRecord read_gbench_json_in_slices(TextBuffer& input) try {
  constexpr std::string_view list_opening = "\"benchmarks\": [";
  input.fill(32 * kib);
  const std::size_t list_at = input.text().find(list_opening);
  if (list_at == std::string_view::npos) return std::nullopt;
  const std::string_view opening = input.text().substr(0, list_at + list_opening.size());
  const json::Document head(std::string(opening) + "]}", "");
  if (head.root().members().front().first != "context") return std::nullopt;
  input.consume(opening.size());

  GbenchCases cases;
  GbenchRow row;
  std::size_t expected_bytes = kib;
  do {
    const json::Document document(input, "", expected_bytes);
    expected_bytes = 2 * document.text_bytes();
    if (!read_row(document.root(), row)) return std::nullopt;
    add_row(cases, document.root(), row);
  } while (take_token(input, ','));
  if (!take_token(input, ']') || !take_token(input, '}') || skip_to_json_object(input))
    return std::nullopt;
  return record_of(std::move(cases), head.root().find("context"));
} catch (const TooManyResults&) {
  throw;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Format gbench_json_format() {
  return {.title = "Google Benchmark",
          .source = "gbench",
          .recognises_json = is_gbench_json,
          .read_document = read_gbench_json,
          .read_in_slices = read_gbench_json_in_slices,
          .typical_json_keys = "benchmarks context"};
}

}  // namespace hiwater
