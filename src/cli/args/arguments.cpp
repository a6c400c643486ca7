#include "cli/args/arguments.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <stdexcept>

#include "base/system/subprocess.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

constexpr int first_option_code = 256;
constexpr int operand_code = 1;

bool value_is_optional(const Option& option) {
  return option.value_name && option.value_name[0] == '[';
}

struct GetoptTables {
  std::string letters;
  std::vector<option> names;

  GetoptTables(const std::vector<Option>& options, Operands operands)
      : letters(operands == Operands::command ? "+:" : "-:") {
    for (const Option& known : options) {
      const int code = first_option_code + static_cast<int>(names.size());
      const int value = value_is_optional(known) ? optional_argument
                        : known.value_name       ? required_argument
                                                 : no_argument;
      names.push_back({known.name, value, nullptr, code});
      if (known.letter != 0)
        letters += fmt::format("{}{}", known.letter, known.value_name ? ":" : "");
    }
    names.push_back({});
  }
};

/// getopt accepts abbreviated long options. We reject them, as a new option could make one
/// ambiguous.
const Option* option_for(int code, std::string_view typed, const std::vector<Option>& options) {
  for (const Option& known : options) {
    const bool spelled_out = typed.substr(0, typed.find('=')) == fmt::format("--{}", known.name);
    if (code >= first_option_code ? spelled_out : code == known.letter) return &known;
  }
  return nullptr;
}

}  // namespace

Arguments::Arguments(std::string_view command, const std::vector<Option>& options,
                     Operands operands, const std::vector<std::string>& words) {
  const std::string see_help = fmt::format("see `{} --help`", command);
  const GetoptTables tables(options, operands);
  for (const Option& option : options) values_[option.name];
  std::vector<std::string> line = words;
  line.emplace(line.begin(), command);
  std::vector<char*> argv = exec_array(line);
  ::optind = 0;  // Makes glibc's getopt reinitialise itself.
  for (std::size_t at = 1;; at = ::optind) {
    const int code = ::getopt_long(static_cast<int>(line.size()), argv.data(),
                                   tables.letters.c_str(), tables.names.data(), nullptr);
    if (code == -1) break;
    if (code == operand_code) {
      operands_.emplace_back(::optarg);
    } else if (code == ':') {
      throw Error(fmt::format("{} needs a value", line[at]), see_help);
    } else if (const Option* option = option_for(code, line[at], options)) {
      const char* value = ::optarg;
      if (!value && value_is_optional(*option)) {
        const char* next = argv[::optind];
        value = next && !std::string_view(next).starts_with("--") ? argv[::optind++] : "-";
      }
      values_[option->name].emplace_back(value ? value : "");
    } else {
      throw Error(fmt::format("unknown option '{}'", line[at]), see_help);
    }
  }
  operands_.insert(operands_.end(), line.begin() + ::optind, line.end());
  if (operands == Operands::none && !operands_.empty()) {
    throw Error(fmt::format("unexpected argument '{}'", operands_.front()), see_help);
  }
}

const std::vector<std::string>& Arguments::values_of(const Option& option) const {
  const auto found = values_.find(option.name);
  if (found == values_.end())
    throw std::logic_error(fmt::format("--{} is no option of this command", option.name));
  return found->second;
}

std::optional<std::string> Arguments::last(const Option& option) const {
  const std::vector<std::string>& values = values_of(option);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::optional<int> Arguments::get(const CountOption& option) const {
  const auto typed = last(option);
  if (!typed) return std::nullopt;
  constexpr int max_count = 1'000'000'000;
  const auto number = to_number<int>(trim(*typed));
  if (number && *number >= option.min_value && *number <= max_count) return number;
  throw Error(fmt::format("--{}: cannot use '{}'", option.name, *typed),
              fmt::format("give a whole number from {} to {}", option.min_value, max_count));
}

std::optional<double> Arguments::get(const QuantityOption& option) const {
  const auto typed = last(option);
  if (!typed) return std::nullopt;
  return parse_quantity(*typed, option.unit, fmt::format("--{}", option.name));
}

std::optional<double> Arguments::get(const DurationOption& option) const {
  const auto seconds = get(QuantityOption{option, unit::seconds});
  if (seconds == 0.0) {
    throw Error(fmt::format("--{}: cannot be 0", option.name),
                "give a duration such as 300ms, or leave it out");
  }
  return seconds;
}

std::optional<double> Arguments::get(const PercentOption& option) const {
  const auto number = get(QuantityOption{option, unit::percent});
  if (!number) return std::nullopt;
  if (*number > 0 && *number < 1 && last(option)->find('%') == std::string::npos) {
    throw Error(fmt::format("--{}: {} could be a fraction or a percentage", option.name, *number),
                fmt::format("write {:.6g}% or {}%", 100 * *number, *number));
  }
  return *number / 100;
}

}  // namespace hiwater
