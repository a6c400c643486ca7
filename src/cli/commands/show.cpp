#include <unistd.h>

#include "cli/command.hpp"
#include "cli/file_input.hpp"
#include "record/json/record_json.hpp"
#include "report/text/history.hpp"

namespace hiwater::show_command {
namespace {

int execute(const Arguments& arguments) {
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  const auto json_path = arguments.get(json_option);
  std::vector<std::string> summaries;
  std::string json;
  ReasonsGiven given;
  const auto take = [&](const Record& record) {
    if (json_path != "-") summaries.push_back(summary_of(record, terminal, given));
    if (json_path) json += to_json(record);
  };
  const FilesRead read = load_each(load_options_in(arguments), take, terminal_feedback());
  write_answer(arguments, join(summaries, "\n"), json, OutputKind::records);
  print_stderr(skipped_files_message(read));
  return exit_status::fine;
}

}  // namespace

Command command() {
  std::vector<Option> options = file_input_options();
  options.push_back(record_json_option);
  return {"show",          "[OPTION]… PATH…", "print the results in any tool's files",
          Operands::words, options,           execute};
}

}  // namespace hiwater::show_command
