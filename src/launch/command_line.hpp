#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hiwater {

struct CommandLine {
  std::vector<std::string> arguments;
  std::optional<double> timeout_seconds;
  std::vector<std::string> environment;  ///< "NAME=value", on top of our own. "NAME" removes one.
  bool is_silent = false;                ///< Its streams are /dev/null, or the files below.
  std::string out_path;
  std::string err_path;
  std::string folder;         ///< Where it runs, if not here.
  bool ends_with_us = false;  ///< An interruption ends all of its processes.
  bool keeps_input = false;   ///< It gets our standard input, even if it is silent.
};

/// For the way to a keeper.
std::string packed(const CommandLine& command);
CommandLine unpacked(const std::string& text);

}  // namespace hiwater
