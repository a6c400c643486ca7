#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hiwater {

/// A command to run, with its environment, streams and time limit.
struct CommandLine {
  std::vector<std::string> arguments;
  std::optional<double> timeout_seconds;
  std::vector<std::string> environment;  ///< "NAME=value", on top of our own. "NAME" removes one.
  bool is_silent = false;                ///< Its streams are /dev/null, or the files below.
  std::string out_path;
  std::string err_path;
  std::string folder;              ///< The working directory, or empty for hiwater's.
  bool stop_on_interrupt = false;  ///< Terminate its whole tree if hiwater is interrupted.
  bool inherits_stdin = false;     ///< Even if it is silent, unless stdin is a terminal.
};

/// Serialises a command as NUL-separated fields, to send it to a keeper.
std::string serialize_command(const CommandLine& command);
CommandLine deserialize_command(const std::string& text);

}  // namespace hiwater
