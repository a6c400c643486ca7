// rocm-smi's text, CSV and JSON all come down to "device, key, value".

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/logs/device_log.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

// In full, since the keys of VIS_VRAM and GTT end in the same words.
constexpr std::string_view used_key = "vram total used memory (b)";
constexpr std::string_view busy_key = "gpu use (%)";

bool is_figure_key(std::string_view key) { return key == used_key || key == busy_key; }

/// `key` is in lower case. False if the value should be a figure, and is not.
bool set_field(DeviceRow& row, std::string_view key, std::string_view value, char separator = ',') {
  if (key == "card series") row.name = value;
  if (!is_figure_key(key) || value.empty() || lower_case(value) == "n/a") return true;
  const auto number = amount_in_cell(value, separator);
  (key == used_key ? row.used_bytes : row.busy_percent) = number;
  return number >= 0.0 && number < 1e18;
}

std::optional<std::string> card_number(std::string_view name) {
  if (!lower_case(name).starts_with("card") || !to_number<unsigned>(name.substr(4)))
    return std::nullopt;
  return std::string(name.substr(4));
}

/// The text lists every device under each heading in turn, so a round ends when a field recurs.
class TextRounds {
 public:
  explicit TextRounds(DeviceLog& log) : log_(log) {}

  DeviceRow& row_for(const std::string& device, std::string_view key) {
    for (DeviceRow& row : rows_) {
      if (row.device != device) continue;
      if (!(key == used_key && row.used_bytes) && !(key == busy_key && row.busy_percent))
        return row;
      flush();
      break;
    }
    if (rows_.size() > 1024) flush();
    return rows_.emplace_back(DeviceRow{device});
  }

  void flush() {
    for (DeviceRow& row : std::exchange(rows_, {})) {
      if (row.used_bytes || row.busy_percent) log_.add(std::move(row));
    }
  }

 private:
  DeviceLog& log_;
  std::vector<DeviceRow> rows_;
};

MaybeRecord read_rocm_smi_json(const std::vector<json::Node>& rounds) {
  DeviceLog log("amd");
  for (const json::Node& root : rounds) {
    for (const auto& [name, card] : root.members()) {
      const auto number = card_number(name);
      if (!number || card.kind() != json::Node::Kind::object) continue;
      DeviceRow row{*number};
      for (const auto& [key, value] : card.members()) {
        if (!value.is_null() && !set_field(row, lower_case(key), value.label()))
          value.reject("expected a number of 0 or more");
      }
      log.add(std::move(row));
    }
  }
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("rocm-smi");
}

MaybeRecord read_rocm_smi_text(const TextInput& input) {
  DeviceLog log("amd");
  TextRounds text_rounds(log);
  std::vector<std::string> columns;
  char separator = ',';
  Lines lines(input);
  while (const auto line = lines.next()) {
    const auto set = [&](DeviceRow& row, std::string_view key, std::string_view value) {
      if (!set_field(row, key, value, separator))
        lines.reject(*line, fmt::format("{}: cannot read '{}'", key, value));
    };
    const auto parts = split(line->text, ':');
    if (const std::string first = lower_case(trim(parts[0]));
        parts.size() >= 3 && first.starts_with("gpu[") && first.ends_with(']')) {
      const std::string key = lower_case(trim(parts[1]));
      if (is_figure_key(key) || key == "card series")
        set(text_rounds.row_for(first.substr(4, first.size() - 5), key), key, trim(parts[2]));
    } else if (contains_any_case(line->text, used_key) || contains_any_case(line->text, busy_key)) {
      separator = separator_of(line->text);
      columns = cells_of(lower_case(line->text), separator);
    } else if (!columns.empty()) {
      const std::vector<std::string> cells = cells_of(line->text, separator);
      const auto device = static_cast<std::size_t>(
          std::find(columns.begin(), columns.end(), "device") - columns.begin());
      const auto number = device < cells.size() ? card_number(cells[device]) : std::nullopt;
      if (!number && cells.size() == columns.size() && !cells.back().empty() &&
          lower_case(cells.front()) != "system") {
        lines.reject(*line, "expected a device such as card0");
      }
      if (!number || (line->is_cut_off && cells.size() < columns.size())) continue;
      DeviceRow row{*number};
      for (std::size_t i = 0; i < std::min(columns.size(), cells.size()); ++i)
        set(row, columns[i], cells[i]);
      log.add(std::move(row));
    }
  }
  text_rounds.flush();
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("rocm-smi");
}

}  // namespace

Format rocm_smi_json_format() {
  return {.title = "rocm-smi",
          .source = "rocm-smi",
          .read_rounds = read_rocm_smi_json,
          .telltale_keys = "card0"};
}

Format rocm_smi_text_format() {
  return {.title = "rocm-smi", .source = "rocm-smi", .read_text = read_rocm_smi_text};
}

}  // namespace hiwater
