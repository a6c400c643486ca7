#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/args/option.hpp"

namespace hiwater {

enum class Operands {
  none,
  words,    ///< Options and operands may be mixed.
  command,  ///< Everything from the first operand on is the measured command.
};

/// A command line, checked against a list of options.
class Arguments {
 public:
  /// `words` are the arguments after the command's name. `command` is only used in messages.
  Arguments(std::string_view command, const std::vector<Option>& options, Operands operands,
            const std::vector<std::string>& words);

  // Asking for an option that the command does not have is a bug, and throws. If an option is given
  // twice, these return the last value.
  bool has(const Option& option) const { return last(option).has_value(); }
  std::optional<std::string> get(const TextOption& option) const { return last(option); }
  std::optional<int> get(const CountOption& option) const;
  std::optional<double> get(const QuantityOption& option) const;
  std::optional<double> get(const DurationOption& option) const;
  std::optional<double> get(const PercentOption& option) const;

  const std::vector<std::string>& get(const ListOption& option) const { return values_of(option); }

  const std::vector<std::string>& operands() const { return operands_; }

 private:
  const std::vector<std::string>& values_of(const Option& option) const;
  std::optional<std::string> last(const Option& option) const;

  std::map<std::string_view, std::vector<std::string>> values_;  // By option name.
  std::vector<std::string> operands_;
};

}  // namespace hiwater
