// Reads the table that nvidia-smi prints with no options. Each GPU has two lines:
//   |   0  NVIDIA L4           On  |   00000000:01:00.0 Off |                0 |
//   | N/A   50C   P0    60W / 72W  |    9000MiB /  23034MiB |   88%    Default |

#include <fmt/format.h>

#include <utility>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/logs/device_log.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

/// Parses a date such as "Mon Mar  2 10:00:00 2026".
std::optional<double> date_above_table(std::string_view line) {
  const auto parts = words(line);
  if (parts.size() != 5 || parts[1].size() != 3) return std::nullopt;
  const std::size_t month =
      std::string_view("janfebmaraprmayjunjulaugsepoctnovdec").find(lower_case(parts[1]));
  if (month == std::string_view::npos) return std::nullopt;
  return parse_date(fmt::format("{}-{:02}-{:0>2} {}", parts[4], month / 3 + 1, parts[2], parts[3]));
}

/// The number in the last word before the slash, if any: 60 for "P0 60W / 72W" and the unit "w".
std::optional<double> amount_before_slash(std::string_view cell, std::string_view unit) {
  const auto parts = words(cell.substr(0, cell.rfind('/')));
  if (parts.empty() || !lower_case(parts.back()).ends_with(unit)) return std::nullopt;
  const auto number = parse_cell_number(parts.back().substr(0, parts.back().size() - unit.size()));
  return number >= 0.0 && number < 1e12 ? number : std::nullopt;
}

/// Parses the first of a GPU's two lines.
std::optional<DeviceRow> device_in(const std::vector<std::string_view>& cells) {
  const auto left = words(cells[1]);
  const auto bus = words(cells[2]);
  if (left.size() < 3 || !to_number<unsigned>(left[0]) || bus.empty() ||
      split(bus[0], ':').size() != 3)
    return std::nullopt;
  return DeviceRow{std::string(left[0]), join({left.begin() + 1, left.end() - 1}, " ")};
}

MaybeRecord read_nvidia_smi_table(const TextInput& input) {
  DeviceLog log("nvidia");
  std::optional<double> time;
  std::optional<DeviceRow> row;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (line->text.find('|') == std::string_view::npos) {
      if (const auto date = line->text.size() < 32 ? date_above_table(line->text) : std::nullopt)
        time = date;
      continue;
    }
    // cells[0] is ignored, since a launcher or a CI service may have prefixed each line.
    const auto cells = split(line->text, '|');
    if (cells.size() != 5) continue;
    if (auto next = device_in(cells)) {
      row = std::move(next);
    } else if (row) {
      // The second of the GPU's two lines.
      const auto mebibytes = amount_before_slash(cells[2], "mib");
      row->used_bytes = mebibytes ? std::optional(*mebibytes * mib) : std::nullopt;
      row->is_memory_missing = !mebibytes;
      row->watts = amount_before_slash(cells[1].substr(0, cells[1].rfind(" /")), "w");
      const auto right = words(cells[3]);
      row->busy_percent = right.empty() ? std::nullopt : amount_before_slash(right[0], "%");
      row->unix_time = time;
      log.add(*std::exchange(row, std::nullopt));
    }
  }
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("nvidia-smi");
}

}  // namespace

Format nvidia_smi_table_format() {
  return {.title = "nvidia-smi",
          .source = "nvidia-smi",
          .read_text = read_nvidia_smi_table,
          .is_log = true,
          .may_be_a_banner = true};
}

}  // namespace hiwater
