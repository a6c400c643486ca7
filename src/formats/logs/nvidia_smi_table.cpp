// Reads the table that nvidia-smi prints with no options. Each GPU has two lines:
//   |   0  NVIDIA L4           On  |   00000000:01:00.0 Off |                0 |
//   | N/A   50C   P0    60W / 72W  |    9000MiB /  23034MiB |   88%    Default |

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/logs/device_log.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

constexpr std::size_t gpu_line_cells = 5;  // Split at '|', with the empty ones at both ends.

/// Parses a date such as "Mon Mar  2 10:00:00 2026".
std::optional<double> date_above_table(std::string_view line) {
  std::tm fields{};
  if (!::strptime(std::string(line).c_str(), "%a %b %d %H:%M:%S %Y", &fields)) return std::nullopt;
  const auto date = static_cast<double>(::timegm(&fields));
  return is_possible_date(date) ? std::optional(date) : std::nullopt;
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

bool is_first_line_of_a_gpu(std::string_view line) {
  if (line.find('|') == std::string_view::npos) return false;
  const auto cells = split(line, '|');
  return cells.size() == gpu_line_cells && device_in(cells);
}

/// The rows of one printing of the table.
class TableRound {
 public:
  explicit TableRound(DeviceLog& log) : log_(log) {}

  void add_gpu(DeviceRow row) {
    if (find(row.device) || rows_.size() > max_log_devices) flush();
    rows_.push_back(std::move(row));
  }

  /// A GPU that is split by MIG has no figure of its own, but a line for each instance:
  ///   |  0    6   0   0  |   1786MiB / 24192MiB | 46      0 |  1   1    1    0    1 |
  void add_mig_instance(const std::vector<std::string_view>& cells) {
    const auto ids = words(cells[1]);  // GPU, GPU instance, compute instance and MIG device.
    const auto mebibytes = amount_before_slash(cells[2], "mib");
    DeviceRow* gpu = ids.size() == 4 && mebibytes ? find(ids[0]) : nullptr;
    if (!gpu) return;
    std::set<std::string>& counted = mig_instances_[gpu->device];
    if (gpu->used_bytes && counted.empty()) return;  // Older drivers give the sum themselves.
    // The compute instances of one GPU instance share its memory.
    if (counted.emplace(ids[1]).second)
      gpu->used_bytes = gpu->used_bytes.value_or(0) + *mebibytes * mib;
    gpu->is_memory_missing = false;
  }

  void flush() {
    for (const DeviceRow& row : std::exchange(rows_, {})) log_.add(row);
    mig_instances_.clear();
  }

 private:
  DeviceRow* find(std::string_view device) {
    const auto row = std::ranges::find(rows_, device, &DeviceRow::device);
    return row == rows_.end() ? nullptr : &*row;
  }

  DeviceLog& log_;
  std::vector<DeviceRow> rows_;
  std::map<std::string, std::set<std::string>> mig_instances_;  // By GPU.
};

/// Parses the second of a GPU's two lines.
void read_gpu_figures(const std::vector<std::string_view>& cells, DeviceRow& row) {
  const auto mebibytes = amount_before_slash(cells[2], "mib");
  row.used_bytes = mebibytes ? std::optional(*mebibytes * mib) : std::nullopt;
  row.is_memory_missing = !mebibytes;
  row.watts = amount_before_slash(cells[1].substr(0, cells[1].rfind(" /")), "w");
  const auto right = words(cells[3]);
  row.busy_percent = right.empty() ? std::nullopt : amount_before_slash(right[0], "%");
}

MaybeRecord read_nvidia_smi_table(const TextInput& input) {
  DeviceLog log("nvidia");
  TableRound round(log);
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
    if (cells.size() == gpu_line_cells + 1) round.add_mig_instance(cells);
    if (cells.size() != gpu_line_cells) continue;
    if (auto next = device_in(cells)) {
      row = std::move(next);
    } else if (row) {
      read_gpu_figures(cells, *row);
      row->unix_time = time;
      round.add_gpu(*std::exchange(row, std::nullopt));
    }
  }
  round.flush();
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("nvidia-smi");
}

}  // namespace

Format nvidia_smi_table_format() {
  return {.title = "nvidia-smi",
          .source = "nvidia-smi",
          .recognises_line = is_first_line_of_a_gpu,
          .read_text = read_nvidia_smi_table,
          .is_log = true,
          .may_be_a_banner = true};
}

}  // namespace hiwater
