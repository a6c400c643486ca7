#include "cli/file_input.hpp"

#include <fmt/format.h>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

constexpr TextOption input_commit{{"commit", "REVISION", "the commit that was measured"}};
constexpr TextOption input_branch{{"branch", "NAME", "its branch"}};
constexpr TextOption input_machine{{"machine", "NAME", "the machine that it ran on"}};
constexpr TextOption input_date{{"date", "DATE", "when, as 2026-01-31 or 2026-01-31T14:05:09Z"}};
constexpr TextOption input_name{
    {"name", "NAME", "what to call a file's one result, such as a device log's"}};
constexpr TextOption input_columns{
    {"columns", "LIST", "the fields of an nvidia-smi log, whatever its header says"}};

std::optional<double> date_in(const Arguments& arguments) {
  const auto typed = arguments.get(input_date);
  if (!typed) return std::nullopt;
  if (const auto date = parse_date(*typed)) return date;
  throw Error(fmt::format("--date: cannot read '{}'", *typed),
              "give a date such as 2026-01-31 or 2026-01-31T14:05:09Z");
}

}  // namespace

std::vector<Option> file_input_options() {
  return {input_commit, input_branch, input_machine, input_date, input_name, input_columns};
}

LoadOptions load_options_in(const Arguments& arguments) {
  return {.paths = arguments.operands(),
          .columns = arguments.get(input_columns).value_or(""),
          .overrides = {.commit = arguments.get(input_commit),
                        .branch = arguments.get(input_branch),
                        .machine = arguments.get(input_machine),
                        .unix_time = date_in(arguments),
                        .name = arguments.get(input_name)}};
}

std::string skipped_files_message(const FilesRead& read) {
  return read.passed_over > 0
             ? fmt::format("Passed over {}.\n", counted(read.passed_over, "other file"))
             : "";
}

}  // namespace hiwater
