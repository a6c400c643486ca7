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

/// Columns are separated by spaces, or by commas with --format csv.
std::vector<std::string> dmon_fields(std::string_view line) {
  std::string spaced = lower_case(line);
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return c == '#' || c == ',' || c == ';'; }, ' ');
  // The terminal echoes "^C", possibly in mid-row, when the user stops the monitor.
  if (const std::size_t ctrl_c = spaced.find("^c"); ctrl_c != std::string::npos)
    spaced.erase(ctrl_c, 2);
  const auto found = words(spaced);
  return {found.begin(), found.end()};
}

bool is_dmon_header(const std::vector<std::string>& fields) {
  const auto has = [&](std::string_view name) {
    return std::find(fields.begin(), fields.end(), name) != fields.end();
  };
  return has("gpu") && !has("pid") &&
         has("sm") + has("fb") + has("pwr") + has("mem") + has("bar1") + has("gtemp") >= 2;
}

MaybeRecord read_dmon(const TextInput& input) {
  DeviceLog log("nvidia");
  std::vector<std::string> columns;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (columns.empty() && !contains_any_case(line->text, "gpu")) continue;
    const std::vector<std::string> fields = dmon_fields(line->text);
    if (is_dmon_header(fields)) columns = fields;
    const bool is_row =
        !columns.empty() && !fields.empty() && fields[0][0] >= '0' && fields[0][0] <= '9';
    if (!is_row ||
        ((line->is_unterminated || line->text.ends_with("^C")) && fields.size() < columns.size()))
      continue;
    if (fields.size() != columns.size()) {
      lines.reject(*line, fmt::format("expected {}, found {}", counted(columns.size(), "field"),
                                      fields.size()));
    }
    const auto text = [&](std::string_view name) {
      const auto at = std::find(columns.begin(), columns.end(), name);
      return at == columns.end() ? std::string("-") : fields[at - columns.begin()];
    };
    const auto figure = [&](std::string_view name, double factor) -> std::optional<double> {
      if (text(name) == "-" || text(name) == "n/a") return std::nullopt;
      const auto number = parse_whole_amount(text(name));
      if (!(number >= 0.0 && number < 1e12))
        lines.reject(*line, fmt::format("{}: cannot read '{}'", name, text(name)));
      return *number * factor;
    };
    log.add({text("gpu"), "", figure("fb", mib), figure("sm", 1), figure("pwr", 1),
             parse_date(text("date") + " " + text("time")),
             find_column(columns, {"fb"}) && !figure("fb", 1)});
  }
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("nvidia-smi dmon");
}

}  // namespace

Format dmon_format() {
  return {
      .title = "nvidia-smi", .source = "nvidia-smi dmon", .read_text = read_dmon, .is_log = true};
}

}  // namespace hiwater
