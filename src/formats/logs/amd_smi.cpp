// `amd-smi metric` and `amd-smi monitor`, as JSON or CSV.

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

/// A field's text, if the row has it under one of those names.
using FieldOf = std::function<std::optional<std::string>(Names)>;

/// "283", "283 MB" or "0.3 GB". amd-smi's MB are MiB.
std::optional<double> amd_figure(const std::string& text, bool is_size, char separator,
                                 const char* usual_unit) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,e+-"), text.size());
  const std::string unit = end < text.size() ? lower_case(trim(text.substr(end))) : usual_unit;
  const auto number = is_size && unit != "gb" ? amount_in_cell(text.substr(0, end), separator)
                                              : number_in(text.substr(0, end), separator);
  if (!(number >= 0.0 && number < 1e12)) return std::nullopt;
  if (!is_size) return number;
  if (!unit.empty() && unit != "mb" && unit != "gb") return std::nullopt;
  return std::round(*number * double(unit == "gb" ? gib : mib));
}

/// The first name of each is that of `metric`, and the others are those of `monitor`.
bool has_amd_figures(const FieldOf& field) {
  return field({"gpu"}) && field({"used_vram", "vram_used", "gfx_activity", "gfx", "gfx_util"});
}

/// Returns what is wrong with the row, if anything is.
std::string add_amd_row(DeviceLog& log, const FieldOf& field, char separator = ',') {
  // With no options, `monitor` gives GB, and its CSV has no units. No GPU has so few MB.
  constexpr double most_gigabytes = 500;
  const auto total = number_in(field({"vram_total"}).value_or(""), separator);
  const char* usual_unit = total && *total < most_gigabytes ? "gb" : "mb";
  std::string fault;
  const auto figure = [&](Names names, bool is_size) -> std::optional<double> {
    const std::string text = field(names).value_or("");
    if (text.empty() || lower_case(text).starts_with("n/a")) return std::nullopt;
    const auto number = amd_figure(text, is_size, separator, usual_unit);
    if (!number) fault = fmt::format("{}: cannot read '{}'", *names.begin(), text);
    return number;
  };
  DeviceRow row{*field({"gpu"})};
  if (const auto partition = to_number<unsigned>(field({"xcp"}).value_or("")); partition > 0U)
    row.device += fmt::format(".{}", *partition);
  const AmdMemory memory{figure({"used_vram", "vram_used"}, true),
                         figure({"total_vram", "vram_total"}, true), figure({"used_gtt"}, true)};
  memory.put_in(row, log);
  row.lacks_memory = !row.used_bytes && field({"used_vram", "vram_used", "mem_usage"});
  row.busy_percent = figure({"gfx_activity", "gfx", "gfx_util"}, false);
  row.watts = figure({"socket_power", "power_usage"}, false);
  if (const auto time = figure({"timestamp"}, false); time && is_possible_date(*time))
    row.unix_time = time;
  if (fault.empty()) log.add(row);
  return fault;
}

class AmdSmiRounds final : public RoundReader {
 public:
  bool add(const json::Node& round) override {
    const auto list = round.find("gpu_data");
    if (!list || list->kind() != json::Node::Kind::array) return add_device(round);
    bool has_devices = false;
    for (const json::Node& device : list->items()) has_devices = add_device(device) || has_devices;
    return has_devices;
  }

  std::vector<Record> finish() override { return {std::move(log_).finish("amd-smi")}; }

 private:
  bool add_device(const json::Node& device) {
    const FieldOf field = [&](Names names) -> std::optional<std::string> {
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
    // A device that cannot be read has "N/A" in place of whole groups.
    if (!has_amd_figures(field) && !(field({"gpu"}) && field({"mem_usage", "usage"}) == "N/A"))
      return false;
    if (const std::string fault = add_amd_row(log_, field); !fault.empty()) device.reject(fault);
    return true;
  }

  DeviceLog log_{"amd"};
};

MaybeRecord read_amd_smi_csv(const TextInput& input) {
  DeviceLog log("amd");
  std::vector<std::string> heading;
  char separator = ',';
  CellSplitter splitter;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (contains_any_case(line->text, "gpu")) {
      const char own_separator = separator_of(line->text);
      const auto names = cells_of(lower_case(line->text), own_separator);
      if (has_amd_figures([&](Names wanted) {
            return column_among(names, wanted) ? std::optional<std::string>("") : std::nullopt;
          })) {
        heading = names;
        separator = own_separator;
        continue;
      }
    }
    if (heading.empty()) continue;
    const auto& cells = splitter.split(line->text, separator);
    const FieldOf field = [&](Names names) -> std::optional<std::string> {
      const auto column = column_among(heading, names);
      if (!column) return std::nullopt;
      return std::string(*column < cells.size() ? cells[*column] : "");
    };
    if (!to_number<unsigned>(*field({"gpu"})) ||
        (line->is_cut_off && cells.size() < heading.size()))
      continue;
    if (cells.size() < heading.size() ||
        (cells.size() > heading.size() && !cells[heading.size()].empty()))
      lines.reject(*line, fmt::format("expected {}, found {}", counted(heading.size(), "field"),
                                      cells.size()));
    if (const std::string fault = add_amd_row(log, field, separator); !fault.empty())
      lines.reject(*line, fault);
  }
  if (log.empty()) return std::nullopt;
  return std::move(log).finish("amd-smi");
}

}  // namespace

Format amd_smi_json_format() {
  return {.title = "amd-smi",
          .source = "amd-smi",
          .read_rounds = new_round_reader<AmdSmiRounds>,
          .telltale_keys = "gfx_activity used_vram"};
}

Format amd_smi_csv_format() {
  return {.title = "amd-smi", .source = "amd-smi", .read_text = read_amd_smi_csv, .is_log = true};
}

}  // namespace hiwater
