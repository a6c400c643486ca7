#include <fmt/format.h>

#include "base/text/text.hpp"
#include "cli/command.hpp"
#include "ops/history/forget.hpp"

namespace hiwater::forget_command {
namespace {

constexpr ListOption commit_option{{"commit", "REVISION", "delete every run of this commit"}};

int execute(const Arguments& arguments) {
  const std::size_t count = forget_runs({.ids = arguments.operands(),
                                         .commits = arguments.get(commit_option),
                                         .database = arguments.get(db_option)});
  print(fmt::format("Forgot {}.\n", counted(count, "run")));
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"forget",        "[OPTION]… [ID]…",          "delete bad runs from the history",
          Operands::words, {commit_option, db_option}, execute};
}

}  // namespace hiwater::forget_command
