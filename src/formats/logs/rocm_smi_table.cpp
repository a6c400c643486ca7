// Reads the "Concise Info" table that rocm-smi prints with no options. Only GPU% is used:
//   GPU  Temp   AvgPwr  SCLK     MCLK     Fan  Perf  PwrCap  VRAM%  GPU%
//   0    55.0c  200.0W  1700Mhz  1600Mhz  0%   auto  300.0W   62%   97%

#include "base/text/text.hpp"
#include "formats/logs/device_log.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

std::optional<double> number_ending_in(std::string_view word, char unit) {
  const auto number =
      word.ends_with(unit) ? parse_cell_number(word.substr(0, word.size() - 1)) : std::nullopt;
  return number >= 0.0 && number < 1e12 ? number : std::nullopt;
}

bool is_rocm_smi_table_header(std::string_view line) {
  return contains_any_case(line, "gpu%") && contains_any_case(line, "sclk");
}

MaybeRecord read_rocm_smi_table(const TextInput& input) {
  DeviceLog log("amd");
  bool is_in_table = false;
  bool has_rows = false;
  Lines lines(input);
  while (const auto line = lines.next()) {
    if (!is_in_table && !contains_any_case(line->text, "gpu%")) continue;
    const std::string text = lower_case(line->text);
    const auto cells = words(text);
    if (cells.empty()) continue;
    if (cells.back() == "gpu%" && text.find("sclk") != std::string::npos) {
      is_in_table = true;
      has_rows = false;
    } else if (is_in_table && cells.size() >= 8 && to_number<unsigned>(cells[0])) {
      if (line->is_unterminated) continue;
      // The columns vary by version and some contain spaces, but GPU% is always the last.
      log.add(
          {.device = std::string(cells[0]), .busy_percent = number_ending_in(cells.back(), '%')});
      has_rows = true;
    } else if (has_rows && text.starts_with("==")) {
      is_in_table = false;
    }
  }
  if (log.empty()) return std::nullopt;
  log.warn(
      "the table has memory only as a share; log `rocm-smi --showmeminfo vram --showuse` for its "
      "size");
  return std::move(log).finish("rocm-smi");
}

}  // namespace

Format rocm_smi_table_format() {
  return {.title = "rocm-smi",
          .source = "rocm-smi",
          .recognises_line = is_rocm_smi_table_header,
          .read_text = read_rocm_smi_table,
          .is_log = true,
          .may_be_a_banner = true};
}

}  // namespace hiwater
