#include "ops/history/prune.hpp"

#include <fmt/format.h>

#include "base/json/writer.hpp"
#include "base/text/text.hpp"
#include "cli/command.hpp"

namespace hiwater::prune_command {
namespace {

constexpr TextOption before_option{{"before", "WHEN", "the commit or date from which all is kept"}};

int execute(const Arguments& arguments) {
  const auto before = arguments.get(before_option);
  if (!before)
    throw Error("give --before",
                "for example: hiwater prune --before 2026-01-31, or --before main~100");
  const PruneAnswer done = prune_history({*before, arguments.get(db_option)});
  json::Writer out;
  out.object([&] {
    out.field("pruned", done.runs);
    out.field("bytes", done.bytes);
  });
  write_answer(arguments,
               fmt::format("Pruned {} of details from {}.\n", format_bytes(done.bytes),
                           counted(done.runs, "run")),
               out.line());
  return exit_status::fine;
}

}  // namespace

Command command() {
  return {"prune",
          "[OPTION]…",
          "drop the timelines and stacks of old runs, and keep their figures",
          Operands::none,
          {before_option, db_option, json_option},
          execute};
}

}  // namespace hiwater::prune_command
