// Reads `nvidia-smi dmon`. Its "mem" column is a utilisation; used memory is "fb", in MiB:
//   # gpu   sm  mem    fb
//       0   80   99   700

#include <fmt/format.h>

#include <algorithm>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/logs/device_log.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

/// Columns are separated by spaces, or by commas with --format csv. The fields point into
/// `storage`.
std::vector<std::string_view> dmon_fields(std::string_view line, std::string& storage) {
  storage = lower_case(line);
  std::ranges::replace_if(
      storage, [](char c) { return c == '#' || c == ',' || c == ';'; }, ' ');
  // The terminal echoes "^C", possibly in mid-row, when the user stops the monitor.
  if (const std::size_t ctrl_c = storage.find("^c"); ctrl_c != std::string::npos)
    storage.erase(ctrl_c, 2);
  return words(storage);
}

bool is_dmon_header(std::string_view line) {
  if (!contains_any_case(line, "gpu")) return false;
  std::string storage;
  const std::vector<std::string_view> fields = dmon_fields(line, storage);
  const auto has = [&](std::string_view name) { return std::ranges::count(fields, name) > 0; };
  return has("gpu") && !has("pid") &&
         has("sm") + has("fb") + has("pwr") + has("mem") + has("bar1") + has("gtemp") >= 2;
}

struct DmonColumns {
  using Column = std::optional<std::size_t>;

  std::vector<std::string> names;
  Column gpu = find_column(names, {"gpu"});
  Column memory = find_column(names, {"fb"});
  Column busy = find_column(names, {"sm"});
  Column power = find_column(names, {"pwr"});
  Column date = find_column(names, {"date"});
  Column time = find_column(names, {"time"});
};

DeviceRow read_dmon_row(const Lines& lines, const Line& line, const DmonColumns& columns,
                        const std::vector<std::string_view>& fields) {
  const auto figure = [&](DmonColumns::Column column, double factor) -> std::optional<double> {
    if (!column || fields[*column] == "-" || fields[*column] == "n/a") return std::nullopt;
    const auto number = parse_whole_amount(fields[*column]);
    if (!(number >= 0.0 && number < 1e12))
      lines.reject(line,
                   fmt::format("{}: cannot read '{}'", columns.names[*column], fields[*column]));
    return *number * factor;
  };
  DeviceRow row{std::string(fields[*columns.gpu]), "", figure(columns.memory, mib),
                figure(columns.busy, 1), figure(columns.power, 1)};
  if (columns.date && columns.time)
    row.unix_time = parse_date(fmt::format("{} {}", fields[*columns.date], fields[*columns.time]));
  row.is_memory_missing = columns.memory && !row.used_bytes;
  return row;
}

MaybeRecord read_dmon(const TextInput& input) {
  DeviceLog log("nvidia");
  std::optional<DmonColumns> columns;
  std::string storage;
  Lines lines(input);
  while (const auto line = lines.next()) {
    const std::vector<std::string_view> fields = dmon_fields(line->text, storage);
    if (is_dmon_header(line->text)) columns = DmonColumns{{fields.begin(), fields.end()}};
    if (!columns || fields.empty() || fields[0][0] < '0' || fields[0][0] > '9') continue;
    const std::size_t width = columns->names.size();
    if ((line->is_unterminated || line->text.ends_with("^C")) && fields.size() < width) continue;
    if (fields.size() != width) lines.reject_width(*line, width, fields.size());
    log.add(read_dmon_row(lines, *line, *columns, fields));
  }
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("nvidia-smi dmon");
}

}  // namespace

Format dmon_format() {
  return {.title = "nvidia-smi",
          .source = "nvidia-smi dmon",
          .recognises_line = is_dmon_header,
          .read_text = read_dmon,
          .is_log = true};
}

}  // namespace hiwater
