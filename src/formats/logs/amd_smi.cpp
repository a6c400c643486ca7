// Reads `amd-smi metric` and `amd-smi monitor`, as JSON or CSV:
//   [{"gpu": 0, "usage": {"gfx_activity": …}, "mem_usage": {"used_vram": {"value": 800, …}}}]
//   timestamp,gpu,xcp,power_usage,gfx,vram_used,vram_total

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "formats/logs/amd_memory.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

using Names = std::initializer_list<std::string_view>;

/// Returns a row's field, looked up under any of several alternative names.
using FieldLookup = std::function<std::optional<std::string>(Names)>;

/// Parses "283", "283 MB" or "0.3 GB". Sizes are returned in bytes; amd-smi's MB are MiB.
std::optional<double> parse_amd_number(const std::string& text, bool is_size, char separator,
                                       const char* default_unit) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,e+-"), text.size());
  const std::string unit = end < text.size() ? lower_case(trim(text.substr(end))) : default_unit;
  const auto number = is_size && unit != "gb" ? parse_whole_amount(text.substr(0, end), separator)
                                              : parse_cell_number(text.substr(0, end), separator);
  if (!(number >= 0.0 && number < 1e12)) return std::nullopt;
  if (!is_size) return number;
  if (!unit.empty() && unit != "mb" && unit != "gb") return std::nullopt;
  return std::round(*number * double(unit == "gb" ? gib : mib));
}

/// In each list of names, the first is from `amd-smi metric` and the rest from `amd-smi monitor`.
bool has_amd_figures(const FieldLookup& field) {
  return field({"gpu"}) && field({"used_vram", "vram_used", "gfx_activity", "gfx", "gfx_util"});
}

/// Returns an error message, or an empty string if the row was added.
std::string add_amd_row(DeviceLog& log, const FieldLookup& field, char separator = ',') {
  // With no options `monitor` reports GB, and its CSV has no units. No GPU has under 500 MB, and
  // only GB are printed with one decimal place.
  constexpr double max_plausible_gigabytes = 500;
  const auto total = parse_cell_number(field({"vram_total"}).value_or(""), separator);
  const std::string used = field({"vram_used"}).value_or("");
  const bool has_one_decimal = used.size() > 2 && used.find_first_of(".,") == used.size() - 2 &&
                               parse_cell_number(used, separator) < max_plausible_gigabytes;
  const char* default_unit =
      (total ? *total < max_plausible_gigabytes : has_one_decimal) ? "gb" : "mb";
  std::string error;
  const auto figure = [&](Names names, bool is_size) -> std::optional<double> {
    const std::string text = field(names).value_or("");
    if (text.empty() || lower_case(text).starts_with("n/a")) return std::nullopt;
    const auto number = parse_amd_number(text, is_size, separator, default_unit);
    if (!number) error = fmt::format("{}: cannot read '{}'", *names.begin(), text);
    return number;
  };
  DeviceRow row{*field({"gpu"})};
  if (const auto partition = to_number<unsigned>(field({"xcp"}).value_or("")); partition > 0U)
    row.device += fmt::format(".{}", *partition);
  const AmdMemory memory{figure({"used_vram", "vram_used"}, true),
                         figure({"total_vram", "vram_total"}, true), figure({"used_gtt"}, true)};
  memory.set_used_bytes(row, log);
  row.is_memory_missing = !row.used_bytes && field({"used_vram", "vram_used", "mem_usage"});
  row.busy_percent = figure({"gfx_activity", "gfx", "gfx_util"}, false);
  row.watts = figure({"socket_power", "power_usage"}, false);
  if (const auto time = figure({"timestamp"}, false); time && is_possible_date(*time))
    row.unix_time = time;
  if (error.empty()) log.add(row);
  return error;
}

FieldLookup fields_of(const json::Node& device) {
  return [device](Names names) -> std::optional<std::string> {
    for (const std::string_view name : names) {
      for (const auto& group : {std::optional(device), device.find("usage"),
                                device.find("mem_usage"), device.find("power")}) {
        const auto found = group ? group->find(name) : std::nullopt;
        if (!found) continue;
        // Before ROCm 6.1 the unit was part of the text.
        return found->find("value") ? found->label_at("value") + " " + found->label_at("unit")
                                    : found->label();
      }
    }
    return std::nullopt;
  };
}

/// A top-level object is one device, or has a list of them.
std::vector<json::Node> amd_devices_in(const json::Node& root) {
  std::vector<json::Node> devices =
      root.first_item_at("gpu_data") ? root.items_at("gpu_data") : std::vector{root};
  std::erase_if(devices, [](const json::Node& device) {
    const FieldLookup field = fields_of(device);
    // A device that cannot be read has "N/A" in place of whole groups.
    return !has_amd_figures(field) && !(field({"gpu"}) && field({"mem_usage", "usage"}) == "N/A");
  });
  return devices;
}

bool is_amd_smi_json(const json::Node& root) { return !amd_devices_in(root).empty(); }

class AmdSmiRounds final : public JsonLogReader {
 public:
  void add(const json::Node& round) override {
    for (const json::Node& device : amd_devices_in(round)) {
      if (const std::string error = add_amd_row(log_, fields_of(device)); !error.empty())
        device.reject(error);
    }
  }

  std::vector<Record> finish() override { return {std::move(log_).finish("amd-smi")}; }

 private:
  DeviceLog log_{"amd"};
};

bool is_amd_smi_header(std::string_view line) {
  if (!contains_any_case(line, "gpu")) return false;
  const auto names = cells_of(lower_case(line), separator_of(line));
  return has_amd_figures([&](Names wanted) {
    return find_column(names, wanted) ? std::optional<std::string>("") : std::nullopt;
  });
}

MaybeRecord read_amd_smi_csv(const TextInput& input) {
  DeviceLog log("amd");
  std::vector<std::string> header;
  char separator = ',';
  CellSplitter splitter;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (is_amd_smi_header(line->text)) {
      separator = separator_of(line->text);
      header = cells_of(lower_case(line->text), separator);
      continue;
    }
    if (header.empty()) continue;
    const auto& cells = splitter.split(line->text, separator);
    const FieldLookup field = [&](Names names) -> std::optional<std::string> {
      const auto column = find_column(header, names);
      if (!column) return std::nullopt;
      return std::string(*column < cells.size() ? cells[*column] : "");
    };
    if (!to_number<unsigned>(*field({"gpu"})) ||
        (line->is_unterminated && cells.size() < header.size()))
      continue;
    if (cells.size() < header.size() ||
        (cells.size() > header.size() && !cells[header.size()].empty()))
      lines.reject_width(*line, header.size(), cells.size());
    if (const std::string error = add_amd_row(log, field, separator); !error.empty())
      lines.reject(*line, error);
  }
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("amd-smi");
}

}  // namespace

Format amd_smi_json_format() {
  return {.title = "amd-smi",
          .source = "amd-smi",
          .recognises_json = is_amd_smi_json,
          .make_log_reader = make_json_log_reader<AmdSmiRounds>,
          .typical_json_keys = "gfx_activity used_vram"};
}

Format amd_smi_csv_format() {
  return {.title = "amd-smi",
          .source = "amd-smi",
          .recognises_line = is_amd_smi_header,
          .read_text = read_amd_smi_csv,
          .is_log = true};
}

}  // namespace hiwater
