// nvidia-smi --query-gpu=… --format=csv[,noheader][,nounits]

#include <fmt/format.h>

#include <algorithm>

#include "base/dates.hpp"
#include "base/text.hpp"
#include "base/vocabulary.hpp"
#include "formats/logs/device_log.hpp"
#include "formats/table_text.hpp"

namespace hiwater {
namespace {

using Row = std::vector<std::string>;

struct QueryColumns {
  char separator = ',';
  Row names;  // In lower case, without their units.
  Row units;

  std::optional<std::size_t> find(std::initializer_list<std::string_view> wanted) const {
    for (const std::string_view name : wanted) {
      const auto at = std::find(names.begin(), names.end(), name);
      if (at != names.end()) return at - names.begin();
    }
    return std::nullopt;
  }
  bool has_figures() const {
    return find({"memory.used", "utilization.gpu", "power.draw"}).has_value();
  }
};

QueryColumns columns_in(std::string_view line) {
  QueryColumns columns{separator_of(line)};
  for (const std::string& cell : cells_of(line, columns.separator)) {
    const std::size_t bracket = std::min(cell.find('['), cell.size());
    columns.names.push_back(lower_case(trim(cell.substr(0, bracket))));
    columns.units.push_back(
        bracket < cell.size() ? cell.substr(bracket + 1, cell.find(']') - bracket - 1) : "");
  }
  while (!columns.names.empty() && columns.names.back().empty()) columns.names.pop_back();
  return columns;
}

std::string_view unit_in(std::string_view cell) {
  const std::size_t digits_end = cell.find_first_not_of("0123456789.,");
  return digits_end == 0 || digits_end == std::string_view::npos ? std::string_view()
                                                                 : trim(cell.substr(digits_end));
}

bool says_unknown(const std::string& cell) {
  return cell.empty() || cell.starts_with('[') || lower_case(cell) == "n/a";
}

class QueryLog {
 public:
  explicit QueryLog(const TextInput& input) : lines_(input), given_(!input.hints.columns.empty()) {
    if (!given_) return;
    columns_ = columns_in(input.hints.columns);
    if (!columns_.has_figures()) {
      throw Error(fmt::format("{}: it names none of memory.used, utilization.gpu and power.draw",
                              vocabulary().columns),
                  "give the list that --query-gpu was given");
    }
  }

  MaybeRecord read() {
    while (const auto line = lines_.next()) {
      const bool may_be_heading = contains_any_case(line->text, "memory.") ||
                                  contains_any_case(line->text, "utilization.") ||
                                  contains_any_case(line->text, "power.");
      if (QueryColumns found = may_be_heading ? columns_in(line->text) : QueryColumns();
          found.has_figures() && !contains_any_case(line->text, "--query")) {
        columns_ = std::move(found);
        given_ = false;
      } else if (!columns_.names.empty()) {
        read_row(*line);
      } else if (!headless_ && !has_other_heading_) {
        note_headless(*line);
      }
    }
    if (!log_.empty()) return std::move(log_).finish("nvidia-smi");
    if (!columns_.names.empty()) {
      throw DoubtfulTable(
          lines_.source() +
          (given_ ? fmt::format(": no row has the fields that {} names", vocabulary().columns)
                  : ": the log has a header and no rows"));
    }
    if (!headless_) return std::nullopt;
    throw DoubtfulTable(fmt::format("{}:{}: this may be an nvidia-smi log with no header",
                                    lines_.source(), headless_->number),
                        fmt::format("pass the list that --query-gpu was given, as in {}",
                                    vocabulary().columns_example));
  }

 private:
  static bool looks_like_a_row(std::string_view line) {
    const Row cells = cells_of(line, separator_of(line));
    const auto is_figure = [](const std::string& cell) {
      return !cell.empty() && cell[0] >= '0' && cell[0] <= '9' && unit_in(cell).size() <= 3;
    };
    return 2 * std::count_if(cells.begin(), cells.end(), is_figure) >= std::ssize(cells);
  }

  /// Rows under a heading of their own width are some other table.
  void note_headless(const Line& line) {
    const std::size_t width = cells_of(line.text, separator_of(line.text)).size();
    const std::size_t width_above = std::exchange(width_of_last_line_, width);
    if (!looks_like_a_row(line.text)) return;
    has_other_heading_ = width > 1 && width == width_above;
    if (!has_other_heading_) headless_ = line;
  }

  bool lacks_a_unit(const Row& cells) const {
    const std::size_t last = columns_.names.size() - 1;
    if (says_unknown(cells[last])) return cells[last].empty();
    const std::string_view usual =
        last < previous_.size() && number_in(previous_[last].substr(0, 1))
            ? unit_in(previous_[last])
            : "";
    return usual.size() <= 3 && !usual.empty() && unit_in(cells[last]) != usual;
  }

  std::optional<double> figure(const Line& line, const Row& cells, std::string_view name,
                               const char* plain_unit) const {
    const auto index = columns_.find({name});
    if (!index || says_unknown(cells[*index])) return std::nullopt;
    const std::string& cell = cells[*index];
    const std::string_view own_unit = unit_in(cell);
    const auto read_number = name == "memory.used" ? amount_in_cell : number_in;
    const auto number =
        read_number(trim(cell.substr(0, cell.size() - own_unit.size())), columns_.separator);
    const std::string typed = lower_case(!own_unit.empty()                 ? own_unit
                                         : !columns_.units[*index].empty() ? columns_.units[*index]
                                                                           : plain_unit);
    // Old drivers wrote MB for MiB.
    const double factor = name != "memory.used"             ? (typed == plain_unit ? 1 : 0)
                          : typed == "mib" || typed == "mb" ? 0x1p20
                          : typed == "gib"                  ? 0x1p30
                                                            : 0;
    if (!(number >= 0.0 && number < 1e12) || factor == 0)
      lines_.reject(line, fmt::format("{}: cannot read '{}'", name, cell));
    return *number * factor;
  }

  void read_row(const Line& line) {
    if (given_ && previous_.empty()) columns_.separator = separator_of(line.text);
    Row cells = cells_of(line.text, columns_.separator);
    const std::size_t wanted = columns_.names.size();
    if (line.is_cut_off && (cells.size() < wanted || lacks_a_unit(cells))) return;
    while (cells.size() > wanted && cells.back().empty()) cells.pop_back();
    // Xid and ECC messages, titles and shell prompts come between rows.
    const auto is_filled = [](const std::string& cell) { return !cell.empty(); };
    if ((cells.size() != wanted || wanted == 1 ||
         std::count_if(cells.begin(), cells.end(), is_filled) == 1) &&
        !looks_like_a_row(line.text) && !says_unknown(cells.front())) {
      return;
    }
    if (cells.size() != wanted)
      lines_.reject(line,
                    fmt::format("expected {}, found {}", counted(wanted, "field"), cells.size()));

    const auto text = [&](std::initializer_list<std::string_view> names) {
      const auto index = columns_.find(names);
      return index ? cells[*index] : std::string();
    };
    log_.add(
        {text({"index", "uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial", "gpu_serial"}),
         text({"name", "gpu_name"}), figure(line, cells, "memory.used", "mib"),
         figure(line, cells, "utilization.gpu", "%"), figure(line, cells, "power.draw", "w"),
         parse_date(text({"timestamp"}))});
    previous_ = std::move(cells);
  }

  Lines lines_;
  bool given_;
  QueryColumns columns_;
  Row previous_;
  std::optional<Line> headless_;
  std::size_t width_of_last_line_ = 0;
  bool has_other_heading_ = false;
  DeviceLog log_{"nvidia"};
};

MaybeRecord read_nvidia_smi(const TextInput& input) { return QueryLog(input).read(); }

}  // namespace

Format nvidia_smi_format() {
  return {.title = "nvidia-smi", .source = "nvidia-smi", .read_text = read_nvidia_smi};
}

}  // namespace hiwater
