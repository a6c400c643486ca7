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
  words,    ///< Options may come between them.
  command,  ///< Everything from the first on is another program's.
};

/// A command line, checked against a list of options.
class Arguments {
 public:
  /// `words` come after the name of the command, which is for messages.
  Arguments(std::string_view command, const std::vector<Option>& options, Operands operands,
            const std::vector<std::string>& words);

  // Asking for an option that the command does not have is a bug, and throws. Of one that is given
  // twice, these take the last.
  bool has(const Option& option) const { return last(option).has_value(); }
  std::optional<std::string> get(const TextOption& option) const { return last(option); }
  std::optional<int> get(const CountOption& option) const;
  std::optional<double> get(const QuantityOption& option) const;
  std::optional<double> get(const DurationOption& option) const;
  std::optional<double> get(const ShareOption& option) const;

  const std::vector<std::string>& get(const ListOption& option) const { return values_of(option); }

  const std::vector<std::string>& operands() const { return operands_; }

 private:
  const std::vector<std::string>& values_of(const Option& option) const;
  std::optional<std::string> last(const Option& option) const;

  std::map<std::string_view, std::vector<std::string>> values_;  // Of every option, by name.
  std::vector<std::string> operands_;
};

}  // namespace hiwater
