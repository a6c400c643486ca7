#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

struct Option {
  const char* name;
  const char* value_name;  ///< Null for a switch. "[FILE]" may be left out, and is then "-".
  const char* help;
  char letter = 0;
};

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

  bool has(std::string_view option) const { return text(option).has_value(); }
  std::vector<std::string> all(std::string_view option) const;

  // Of an option that is given twice, these take the last.
  std::optional<std::string> text(std::string_view option) const;
  std::optional<int> count(std::string_view option, int least) const;
  std::optional<double> quantity(std::string_view option, std::string_view unit) const;
  std::optional<double> duration(std::string_view option) const;  ///< More than 0.
  std::optional<double> share(std::string_view option) const;     ///< 0.05 for 5%, 5 and 0.05.

  const std::vector<std::string>& operands() const { return operands_; }

 private:
  std::vector<std::pair<std::string, std::string>> given_;
  std::vector<std::string> operands_;
};

}  // namespace hiwater
