#include <fmt/format.h>

#include "base/text/text.hpp"
#include "cli/command.hpp"
#include "ops/history/export.hpp"

namespace hiwater::export_command {
namespace {

constexpr TextOption asv_option{
    {"asv", "DIR", "merge it into this airspeed velocity folder", 0, input_file}};
constexpr TextOption records_option{
    {"json", "FILE", "every record, one a line; `import` reads it back without loss", 0,
     output_file(OutputKind::records)}};
constexpr TextOption csv_option{
    {"csv", "FILE", "one row a metric", 0, output_file(OutputKind::history_csv)}};

int execute(const Arguments& arguments) {
  const ExportOptions options{.json_path = arguments.get(records_option),
                              .csv_path = arguments.get(csv_option),
                              .asv_folder = arguments.get(asv_option),
                              .database = arguments.get(db_option)};
  if (!options.json_path && !options.csv_path && !options.asv_folder)
    throw Error("nothing to write", "give --asv DIR, --json FILE or --csv FILE");
  const ExportAnswer done = export_history(options, terminal_feedback());
  if (const auto& asv = done.asv) {
    print_stderr(fmt::format("Wrote {}.\n", counted(asv->files, "ASV result file")));
    if (asv->without_commit > 0)
      warn(fmt::format("left out {} with no commit; import with --commit",
                       counted(asv->without_commit, "record")));
  }
  return exit_status_of(done.is_complete ? Gate::passed : Gate::unknown);
}

}  // namespace

Command command() {
  return {"export",
          "[OPTION]…",
          "write the history for ASV, or as JSON or CSV",
          Operands::none,
          {asv_option, records_option, csv_option, db_option},
          execute};
}

}  // namespace hiwater::export_command
