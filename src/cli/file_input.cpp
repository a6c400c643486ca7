#include "cli/file_input.hpp"

#include <fmt/format.h>

#include "base/text/dates.hpp"
#include "base/text/text.hpp"
#include "cli/args/common_options.hpp"

namespace hiwater {
namespace {

constexpr TextOption its_commit{{"commit", "REVISION", "the commit that was measured"}};
constexpr TextOption its_branch{{"branch", "NAME", "its branch"}};
constexpr TextOption its_machine{{"machine", "NAME", "the machine that it ran on"}};
constexpr TextOption its_date{{"date", "DATE", "when, as 2026-01-31 or 2026-01-31T14:05:09Z"}};
constexpr TextOption its_name{
    {"name", "NAME", "what to call a file's one result, such as a device log's"}};
constexpr TextOption its_columns{
    {"columns", "LIST", "the fields of an nvidia-smi log, whatever its header says"}};

std::optional<double> date_in(const Arguments& arguments) {
  const auto typed = arguments.get(its_date);
  if (!typed) return std::nullopt;
  if (const auto date = parse_date(*typed)) return date;
  throw Error(fmt::format("--date: cannot read '{}'", *typed),
              "give a date such as 2026-01-31 or 2026-01-31T14:05:09Z");
}

}  // namespace

std::vector<Option> file_input_options() {
  return {its_commit, its_branch, its_machine, its_date, its_name, its_columns};
}

LoadOptions load_options_in(const Arguments& arguments) {
  return {.paths = arguments.operands(),
          .columns = arguments.get(its_columns).value_or(""),
          .overrides = {.commit = arguments.get(its_commit),
                        .branch = arguments.get(its_branch),
                        .machine = arguments.get(its_machine),
                        .unix_time = date_in(arguments),
                        .name = arguments.get(its_name)}};
}

std::string passed_over_in(const FilesRead& read) {
  return read.passed_over > 0
             ? fmt::format("Passed over {}.\n", counted(read.passed_over, "other file"))
             : "";
}

}  // namespace hiwater
