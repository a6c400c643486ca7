// Reads the output of nvidia-smi --query-gpu=… --format=csv[,noheader][,nounits]:
//   timestamp, index, utilization.gpu [%], memory.used [MiB]
//   2026/01/31 14:05:09.000, 0, 90 %, 800 MiB

#include <fmt/format.h>

#include <algorithm>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "formats/logs/unnamed_devices.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

using Row = std::vector<std::string_view>;
using Column = std::optional<std::size_t>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct QueryColumns {
  char separator = ',';
  std::vector<std::string> names;  // In lower case, without their units.
  std::vector<std::string> units;
  Column device, name, memory, busy, power, time, count;

  bool has_figures() const { return memory || busy || power; }
};

QueryColumns columns_in(std::string_view line) {
  QueryColumns columns{separator_of(line)};
  std::vector<std::string>& names = columns.names;
  for (const std::string& cell : cells_of(line, columns.separator)) {
    const std::size_t bracket = std::min(cell.find('['), cell.size());
    names.push_back(lower_case(trim(cell.substr(0, bracket))));
    columns.units.push_back(
        bracket < cell.size() ? cell.substr(bracket + 1, cell.find(']') - bracket - 1) : "");
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  // nvidia-smi's own field names, then names that scripts use in custom headers.
  columns.device =
      find_column(names, {"index", "uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial",
                          "gpu_serial", "pci.bus", "gpu_id", "gpu_index", "gpu_idx", "gpu id",
                          "gpu index", "device_id", "device_index", "gpu", "device"});
  columns.name = find_column(names, {"name", "gpu_name"});
  columns.memory = find_column(names, {"memory.used"});
  columns.busy = find_column(names, {"utilization.gpu"});
  columns.power = find_column(names, {"power.draw"});
  columns.time = find_column(names, {"timestamp"});
  columns.count = find_column(names, {"count"});
  return columns;
}

/// Returns nullopt unless `line` is a header. Most rows are rejected cheaply: field names such as
/// "memory.used" have a letter after a dot, which data rows seldom have.
std::optional<QueryColumns> parse_query_header(std::string_view line) {
  const char last = line.back();
  if (is_digit(line.front()) && (is_digit(last) || last == 'B' || last == 'W' || last == '%'))
    return std::nullopt;
  std::size_t dot = line.find('.');
  while (dot < line.size() - 1 && is_digit(line[dot + 1])) dot = line.find('.', dot + 1);
  if (dot >= line.size() - 1 || contains_any_case(line, "--query") ||
      !(contains_any_case(line, "memory.") || contains_any_case(line, "utilization.") ||
        contains_any_case(line, "power.")))
    return std::nullopt;
  QueryColumns found = columns_in(line);
  return found.has_figures() ? std::optional(std::move(found)) : std::nullopt;
}

/// The digits that a cell starts with, and what follows them.
std::pair<std::string_view, std::string_view> number_and_unit(std::string_view cell) {
  std::size_t end = 0;
  while (end < cell.size() && (is_digit(cell[end]) || cell[end] == '.' || cell[end] == ',')) ++end;
  if (end == 0) return {cell, {}};
  std::size_t unit = end;
  while (unit < cell.size() && cell[unit] == ' ') ++unit;
  return {cell.substr(0, end), cell.substr(unit)};
}

bool is_unknown_value(std::string_view cell) {
  if (cell.empty() || cell.starts_with('[')) return true;
  return !is_digit(cell[0]) && (lower_case(cell) == "n/a" || cell == "ERR!");
}

bool looks_like_a_row(std::string_view line) {
  const auto cells = cells_of(line, separator_of(line));
  const auto is_figure = [](const std::string& cell) {
    return !cell.empty() && is_digit(cell[0]) && number_and_unit(cell).second.size() <= 3;
  };
  return 2 * std::count_if(cells.begin(), cells.end(), is_figure) >= std::ssize(cells);
}

/// The multiplier from `unit` to the base unit, or 0 if `unit` is not valid for the column.
double unit_factor(std::string_view unit, std::string_view standard_unit) {
  const double standard_factor = standard_unit == "MiB" ? 0x1p20 : 1;
  if (unit.empty() || unit == standard_unit) return standard_factor;
  const std::string lower_unit = lower_case(unit);
  if (lower_unit == lower_case(standard_unit)) return standard_factor;
  // Old drivers wrote MB for MiB.
  return standard_unit != "MiB" ? 0
         : lower_unit == "mb"   ? 0x1p20
         : lower_unit == "gib"  ? 0x1p30
                                : 0;
}

class QueryLog {
 public:
  explicit QueryLog(const TextInput& input)
      : lines_(input), uses_given_columns_(!input.hints.columns.empty()) {
    if (!uses_given_columns_) return;
    columns_ = columns_in(input.hints.columns);
    if (!columns_.has_figures()) {
      throw Error(fmt::format("{}: it names none of memory.used, utilization.gpu and power.draw",
                              vocabulary().columns),
                  "give the list that --query-gpu was given");
    }
  }

  MaybeRecord read() {
    while (const auto line = lines_.next()) {
      if (auto header = parse_query_header(line->text)) {
        unnamed_.note_header();
        // If the header has another width, the given columns were not meant for this log.
        uses_given_columns_ = uses_given_columns_ && header->names.size() == columns_.names.size();
        if (!uses_given_columns_) columns_ = std::move(*header);
      } else if (!columns_.names.empty()) {
        read_row(*line);
      } else if (!headerless_line_ && !has_custom_header_) {
        note_headerless_line(*line);
      }
    }
    unnamed_.flush();
    if (!log_.empty()) return std::move(log_).finish("nvidia-smi");
    if (!columns_.names.empty()) {
      throw AmbiguousTable(
          lines_.source() +
          (uses_given_columns_
               ? fmt::format(": no row has the fields that {} names", vocabulary().columns)
               : ": the log has a header and no rows"));
    }
    if (!headerless_line_) return std::nullopt;
    throw AmbiguousTable(
        fmt::format("{}:{}: this may be an nvidia-smi log with {}", lines_.source(),
                    *headerless_line_, has_custom_header_ ? "a header of its own" : "no header"),
        fmt::format("pass the list that --query-gpu was given, as in {}",
                    vocabulary().columns_example));
  }

 private:
  /// Remembers a line that looks like a data row, although no known header has been seen. A row
  /// under a line of the same width belongs to an unrelated table, unless that line mentions GPUs.
  void note_headerless_line(const Line& line) {
    const std::size_t width = splitter_.split(line.text, separator_of(line.text)).size();
    const std::size_t width_above = std::exchange(width_of_last_line_, width);
    const std::string above = std::exchange(last_line_, line.text.substr(0, kib));
    if (!looks_like_a_row(line.text)) return;
    has_custom_header_ = width > 1 && width == width_above;
    if (!has_custom_header_ || contains_any_case(above, "gpu") ||
        (contains_any_case(above, "mem") && contains_any_case(above, "util")))
      headerless_line_ = line.number;
  }

  bool is_last_unit_truncated(const Row& cells) const {
    const std::string_view last = cells[columns_.names.size() - 1];
    if (is_unknown_value(last)) return last.empty();
    return usual_last_unit_.size() <= 3 && !usual_last_unit_.empty() &&
           number_and_unit(last).second != usual_last_unit_;
  }

  std::optional<double> figure(const Line& line, const Row& cells, Column column,
                               std::string_view standard_unit) const {
    if (!column) return std::nullopt;
    // Fast path for nvidia-smi's own notation. A size with a dot takes the slow path, since the dot
    // may be a spreadsheet's thousands separator.
    std::string_view rest = cells[*column];
    const double value = take_decimal(rest);
    const bool is_size = column == columns_.memory;
    const bool has_standard_unit = rest.empty() ? columns_.units[*column] == standard_unit
                                                : rest[0] == ' ' && rest.substr(1) == standard_unit;
    if (value >= 0 && value < 1e12 && has_standard_unit &&
        !(is_size && cells[*column].find('.') != std::string_view::npos))
      return is_size ? value * mib : value;

    if (is_unknown_value(cells[*column])) return std::nullopt;
    const auto [digits, unit] = number_and_unit(cells[*column]);
    const auto number = is_size ? parse_whole_amount(digits, columns_.separator)
                                : parse_cell_number(digits, columns_.separator);
    const double factor = unit_factor(unit.empty() ? columns_.units[*column] : unit, standard_unit);
    if (!(number >= 0.0 && number < 1e12) || factor == 0)
      lines_.reject(line,
                    fmt::format("{}: cannot read '{}'", columns_.names[*column], cells[*column]));
    return *number * factor;
  }

  /// Detects Xid and ECC messages, titles, shell prompts and a script's custom header.
  bool is_noise(const Line& line, const Row& cells) {
    const auto filled =
        std::ranges::count_if(cells, [](std::string_view cell) { return !cell.empty(); });
    if (cells.size() != columns_.names.size() || filled == 1)
      return !looks_like_a_row(line.text) && !is_unknown_value(cells.front());
    const auto is_figure = [](std::string_view cell) {
      return is_unknown_value(cell) || is_digit(cell[0]);
    };
    if (!uses_given_columns_ || std::ranges::any_of(cells, is_figure)) return false;
    unnamed_.note_header();
    return true;
  }

  void read_row(Line line) {
    // The terminal echoes "^C" when the user stops the monitor.
    if (line.text.starts_with("^C")) line.text.remove_prefix(2);
    if (line.text.ends_with("^C"))
      line = {line.text.substr(0, line.text.size() - 2), line.number, true};
    if (uses_given_columns_ && !has_rows_) columns_.separator = separator_of(line.text);
    Row& cells = splitter_.split(line.text, columns_.separator);
    const std::size_t wanted = columns_.names.size();
    if (line.is_unterminated && (cells.size() < wanted || is_last_unit_truncated(cells))) return;
    while (cells.size() > wanted && cells.back().empty()) cells.pop_back();
    if (is_noise(line, cells)) return;
    if (cells.size() != wanted) lines_.reject_width(line, wanted, cells.size());

    const auto text = [&](Column column) { return column ? cells[*column] : std::string_view(); };
    row_.device = text(columns_.device);
    if (row_.name != text(columns_.name)) row_.name = text(columns_.name);
    row_.used_bytes = figure(line, cells, columns_.memory, "MiB");
    row_.is_memory_missing = columns_.memory && !row_.used_bytes;
    row_.busy_percent = figure(line, cells, columns_.busy, "%");
    row_.watts = figure(line, cells, columns_.power, "W");
    row_.unix_time = columns_.time ? parse_date(text(columns_.time)) : std::nullopt;
    if (columns_.count)
      unnamed_.set_count(to_number<std::uint8_t>(text(columns_.count)).value_or(0));
    if (columns_.device) {
      log_.add(row_);
    } else {
      unnamed_.add(row_);
    }
    if (usual_last_unit_.empty() || !cells.back().ends_with(usual_last_unit_))
      usual_last_unit_ = number_and_unit(cells.back()).second;
    has_rows_ = true;
  }

  Lines lines_;
  bool uses_given_columns_;
  QueryColumns columns_;
  CellSplitter splitter_;
  DeviceRow row_;  // Reused, so that its strings keep their capacity.
  bool has_rows_ = false;
  std::string usual_last_unit_;
  std::optional<int> headerless_line_;
  std::string last_line_;
  std::size_t width_of_last_line_ = 0;
  bool has_custom_header_ = false;
  DeviceLog log_{"nvidia"};
  UnnamedDevices unnamed_{log_};
};

bool is_query_header(std::string_view line) { return parse_query_header(line).has_value(); }

MaybeRecord read_nvidia_smi(const TextInput& input) { return QueryLog(input).read(); }

}  // namespace

Format nvidia_smi_format() {
  return {.title = "nvidia-smi",
          .source = "nvidia-smi",
          .recognises_line = is_query_header,
          .read_text = read_nvidia_smi,
          .is_log = true};
}

}  // namespace hiwater
