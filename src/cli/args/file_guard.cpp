#include "cli/args/file_guard.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/text/text.hpp"
#include "cli/args/common_options.hpp"
#include "hiwater/error.hpp"
#include "ops/history/location.hpp"

namespace hiwater {
namespace {

/// Whether `output` is `input`, or lies in that folder. HTML and Markdown there are never read.
bool would_be_read(const std::string& output, const std::string& input) {
  if (!path_exists(output) || !path_exists(input)) return false;
  if (is_same_file(output, input)) return true;
  return absolute_path(output).starts_with(absolute_path(input) + "/") &&
         !output.ends_with(".html") && !output.ends_with(".md");
}

/// The operands, and the words within them. A program's name without a slash is found in PATH.
std::vector<std::string> words_that_may_be_files(std::vector<std::string> typed, Operands kind) {
  if (kind == Operands::command && !typed.empty() && typed.front().find('/') == std::string::npos)
    typed.erase(typed.begin());
  std::vector<std::string> all = typed;
  for (const std::string& operand : typed) {
    for (const std::string_view word : words(operand)) all.emplace_back(word);
  }
  return all;
}

/// Two outputs in one stream would run together, and no program could read either.
void refuse_shared_streams(const Arguments& arguments, const std::vector<Option>& options) {
  std::map<std::string, const char*> option_by_stream;
  for (const Option& option : options) {
    const auto path = arguments.get(TextOption{option});
    if (!option.file.is_written || !path || !is_stream(*path) || path == "/dev/null") continue;
    const auto [first, is_new] =
        option_by_stream.emplace(path == "-" ? "/dev/stdout" : *path, option.name);
    if (!is_new)
      throw Error(
          fmt::format("--{} and --{} would write to the same place", option.name, first->second),
          "give one a file of its own");
  }
}

}  // namespace

void refuse_to_overwrite(const Arguments& arguments, const std::vector<Option>& options,
                         Operands operands) {
  std::vector<std::string> inputs;
  if (operands == Operands::words) inputs = arguments.operands();
  const std::vector<std::string> named = words_that_may_be_files(arguments.operands(), operands);
  std::vector<std::pair<const Option*, std::string>> outputs;
  HistoryLocation database;
  for (const Option& option : options) {
    const std::vector<std::string>& paths = arguments.get(ListOption{option});
    if (paths.empty()) continue;
    if (option.name == std::string_view(db_option.name)) database = paths.back();
    if (option.file.is_read) inputs.insert(inputs.end(), paths.begin(), paths.end());
    if (!option.file.is_written) continue;
    if (is_stream(paths.back())) {
      require_writable(paths.back());
    } else {
      outputs.emplace_back(&option, paths.back());
    }
  }
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto& [option, path] = *output;
    const auto refusal = [name = option->name](const std::string& what) {
      return Error(fmt::format("--{}: {}", name, what), "choose another");
    };
    if (is_a_history(path, database)) throw refusal("that file is the history itself");
    for (const std::string& input : inputs) {
      if (would_be_read(path, input))
        throw refusal("that file holds the results, or another input");
    }
    const auto names_this_output = [&, &path = path](const std::string& word) {
      return path_exists(word) && is_same_file(word, path);
    };
    for (auto other = outputs.begin(); other != output; ++other) {
      if (is_same_file(path, other->second))
        throw refusal(fmt::format("--{} would write to the same place", other->first->name));
    }
    if (option->file.replaces) require_replaceable(path, *option->file.replaces);
    // A file of a replaceable kind may still be an input of the measured command.
    if (std::ranges::any_of(named, names_this_output))
      throw refusal("that file is another input: the command names it");
  }
  refuse_shared_streams(arguments, options);
}

}  // namespace hiwater
