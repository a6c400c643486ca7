// Reads rocm-smi's text, CSV and JSON, which all reduce to (device, key, value) triples:
//   text: GPU[0] : VRAM Total Used Memory (B): 1000
//   CSV:  device,GPU use (%),VRAM Total Used Memory (B)
//   JSON: {"card0": {"GPU use (%)": "30", "VRAM Total Used Memory (B)": "1200"}}

#include <fmt/format.h>

#include "base/text/text.hpp"
#include "formats/logs/amd_memory.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

// Matched in full, since the keys for VIS_VRAM and GTT end in the same words.
constexpr std::string_view used_key = "vram total used memory (b)";
constexpr std::string_view busy_key = "gpu use (%)";

struct Card {
  DeviceRow row;
  AmdMemory memory;

  /// The field that stores the lower-case `key`, or null if the key is not a number that is kept.
  std::optional<double>* figure_named(std::string_view key) {
    return key == used_key                      ? &memory.vram_used
           : key == busy_key                    ? &row.busy_percent
           : key == "vram total memory (b)"     ? &memory.vram_total
           : key == "gtt total used memory (b)" ? &memory.gtt_used
                                                : nullptr;
  }

  /// Returns false if the key needs a number and `value` is not a valid one.
  bool set(std::string_view key, std::string_view value, char separator = ',') {
    if (key == "card series") row.name = value;
    std::optional<double>* figure = figure_named(key);
    if (!figure) return true;
    if (value.empty() || lower_case(value) == "n/a") {
      row.is_memory_missing = row.is_memory_missing || key == used_key;
      return true;
    }
    *figure = parse_whole_amount(value, separator);
    return *figure >= 0.0 && *figure < 1e18;
  }

  bool has(std::string_view key) {
    return (key == used_key && row.is_memory_missing) || (figure_named(key) && *figure_named(key));
  }

  void add_to(DeviceLog& log) {
    memory.set_used_bytes(row, log);
    log.add(row);
  }
};

std::optional<std::string> card_number(std::string_view name) {
  if (!lower_case(name).starts_with("card") || !to_number<unsigned>(name.substr(4)))
    return std::nullopt;
  return std::string(name.substr(4));
}

/// The text output is ordered by field, not by device. A round ends when a device repeats a field.
class TextRounds {
 public:
  explicit TextRounds(DeviceLog& log) : log_(log) {}

  Card& card_for(const std::string& device, std::string_view key) {
    for (Card& card : cards_) {
      if (card.row.device != device) continue;
      if (!card.has(key)) return card;
      flush();
      break;
    }
    if (cards_.size() > max_log_devices) flush();
    return cards_.emplace_back(Card{{device}});
  }

  void flush() {
    for (Card& card : std::exchange(cards_, {})) {
      if (card.has(used_key) || card.has(busy_key)) card.add_to(log_);
    }
  }

 private:
  DeviceLog& log_;
  std::vector<Card> cards_;
};

bool is_rocm_smi_json(const json::Node& root) {
  return std::ranges::any_of(root.members(), [](const auto& member) {
    return card_number(member.first) && member.second.kind() == json::Node::Kind::object;
  });
}

class RocmSmiRounds final : public JsonLogReader {
 public:
  void add(const json::Node& round) override {
    for (const auto& [name, fields] : round.members()) {
      const auto number = card_number(name);
      if (!number || fields.kind() != json::Node::Kind::object) continue;
      Card card{{*number}};
      for (const auto& [key, value] : fields.members()) {
        if (!card.set(lower_case(key), value.is_null() ? "" : value.label()))
          value.reject("expected a number of 0 or more");
      }
      card.add_to(log_);
    }
  }

  std::vector<Record> finish() override { return {std::move(log_).finish("rocm-smi")}; }

 private:
  DeviceLog log_{"amd"};
};

bool names_rocm_smi_figure(std::string_view line) {
  return contains_any_case(line, used_key) || contains_any_case(line, busy_key);
}

MaybeRecord read_rocm_smi_text(const TextInput& input) {
  DeviceLog log("amd");
  TextRounds text_rounds(log);
  std::vector<std::string> columns;
  char separator = ',';
  Lines lines(input);
  while (const auto line = lines.next()) {
    const auto set = [&](Card& card, std::string_view key, std::string_view value) {
      if (!card.set(key, value, separator))
        lines.reject(*line, fmt::format("{}: cannot read '{}'", key, value));
    };
    const auto parts = split(line->text, ':');
    if (const std::string first = lower_case(trim(parts[0]));
        parts.size() >= 3 && first.starts_with("gpu[") && first.ends_with(']')) {
      const std::string key = lower_case(trim(parts[1]));
      if (Card().figure_named(key) || key == "card series")
        set(text_rounds.card_for(first.substr(4, first.size() - 5), key), key, trim(parts[2]));
    } else if (names_rocm_smi_figure(line->text)) {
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
      if (!number || (line->is_unterminated && cells.size() < columns.size())) continue;
      Card card{{*number}};
      for (std::size_t i = 0; i < columns.size(); ++i)
        set(card, columns[i], i < cells.size() ? cells[i] : "");
      card.add_to(log);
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
          .recognises_json = is_rocm_smi_json,
          .make_log_reader = make_json_log_reader<RocmSmiRounds>,
          .typical_json_keys = "card0"};
}

Format rocm_smi_text_format() {
  return {.title = "rocm-smi",
          .source = "rocm-smi",
          .recognises_line = names_rocm_smi_figure,
          .read_text = read_rocm_smi_text,
          .is_log = true};
}

}  // namespace hiwater
