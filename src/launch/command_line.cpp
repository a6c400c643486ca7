#include "launch/command_line.hpp"

#include <fmt/format.h>

#include "base/text/text.hpp"

namespace hiwater {

std::string serialize_command(const CommandLine& command) {
  std::vector<std::string> fields{
      command.timeout_seconds ? fmt::format("{}", *command.timeout_seconds) : "",
      command.is_silent ? "silent" : "",
      command.out_path,
      command.err_path,
      command.folder,
      command.inherits_stdin ? "input" : "",
      std::to_string(command.arguments.size())};
  fields.insert(fields.end(), command.arguments.begin(), command.arguments.end());
  fields.insert(fields.end(), command.environment.begin(), command.environment.end());
  return join(fields, std::string_view("\0", 1));
}

CommandLine deserialize_command(const std::string& text) {
  const std::vector<std::string_view> fields = split(text, '\0');
  // Seven fixed fields, the last being the argument count; then arguments, then environment.
  const auto arguments = fields.begin() + 7;
  const auto environment = arguments + to_number<int>(fields.at(6)).value();
  return {.arguments = {arguments, environment},
          .timeout_seconds = to_number<double>(fields[0]),
          .environment = {environment, fields.end()},
          .is_silent = !fields[1].empty(),
          .out_path = std::string(fields[2]),
          .err_path = std::string(fields[3]),
          .folder = std::string(fields[4]),
          .inherits_stdin = !fields[5].empty()};
}

}  // namespace hiwater
