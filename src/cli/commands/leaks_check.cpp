// `hiwater leaks start` and `hiwater leaks check`, which pass the devices' levels through a file.

#include <fmt/core.h>

#include "base/clock.hpp"
#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "base/read_file.hpp"
#include "base/text_file.hpp"
#include "base/write_file.hpp"
#include "cli/args/output.hpp"
#include "cli/command.hpp"
#include "cli/new_record.hpp"
#include "measure/gpu/observer.hpp"
#include "measure/leaks/levels.hpp"
#include "probe/git/repository.hpp"
#include "record/record_json.hpp"
#include "report/text/leaks.hpp"
#include "report/text/summary.hpp"

namespace hiwater {
namespace {

constexpr Option state_option{"state", "FILE",
                              "where the start is kept; .hiwater/leaks-start.json by default"};
constexpr const char* start_again = "run `hiwater leaks start` first";

std::string state_path(const Arguments& arguments) {
  return arguments.text("state").value_or(project_folder() + "/leaks-start.json");
}

/// Levels mean nothing on another machine, or after a restart.
std::string this_boot() {
  const auto id = read_file("/proc/sys/kernel/random/boot_id");
  return id ? id.value() : "";
}

std::string state_json(const Levels& levels) {
  json::Writer out;
  out.object([&] {
    out.field("boot", this_boot());
    out.key("devices").objects(levels, [&](const DeviceLevel& level) {
      write_identity(out, level.identity);
      out.field("level", level.not_foreign);
      if (!level.not_foreign) out.field("unavailable", level.not_foreign.why().detail);
    });
  });
  return out.line();
}

Levels load_state(const std::string& path) try {
  const json::Document state(read_text_file(path, mib), path);
  if (state.root().at("boot").text() != this_boot())
    state.root().reject("it is from another boot or machine");
  Levels levels;
  for (const json::Node& device : state.root().at("devices").items()) {
    const auto level = device.find("level");
    levels.push_back(
        {read_identity(device), level ? Reading(level->integer())
                                      : Unavailable{.detail = device.label_at("unavailable")}});
  }
  return levels;
} catch (const Error& error) {
  throw Error(error.what(), start_again);
}

int start_bracket(const Arguments& arguments) {
  const Reading<Gpus> gpus =
      choose_gpus(survey_gpus_patiently(), arguments.text("gpu").value_or(""));
  const std::string path = state_path(arguments);
  if (!arguments.has("state")) make_project_folder(project_folder());
  write_file(path, state_json(gpus ? read_levels(gpus.value(), by_user) : Levels()));
  if (gpus) return exit_status::fine;
  tell(Error("could not tell: " + gpus.why().detail, "`hiwater devices` says what was looked for"));
  return exit_status::could_not_tell;
}

Result result_of(const std::string& name, const LeakReport& report) {
  const auto leaked = [](const Reading<Bytes>& bytes) -> Metric {
    const auto grown =
        bytes.map([](Bytes growth) { return std::max(static_cast<double>(growth), 0.0); });
    if (!grown) return {metric::gpu_leaked, unit::bytes, grown};
    return {metric::gpu_leaked, unit::bytes, grown, scope::device,
            "the rise in used memory, less other users'"};
  };
  Result result{.name = name, .metrics = {leaked(report.leaked_bytes)}};
  for (const DeviceGrowth& device : report.devices) {
    result.devices.push_back({identity_of(device), {leaked(device.bytes)}});
  }
  return result;
}

int check_bracket(const Arguments& arguments) {
  if (arguments.operands().size() != 1)
    throw Error("give one name for the check", "for example: hiwater leaks check unit-tests");
  const std::string& name = arguments.operands().front();
  const LeakOptions options{
      static_cast<Bytes>(arguments.quantity("tolerance", unit::bytes).value_or(0)),
      arguments.quantity("settle", unit::seconds).value_or(1)};
  const GpuSurvey survey = survey_gpus_patiently();
  const Reading<Gpus> gpus = choose_gpus(survey, "all");
  const std::string path = state_path(arguments);
  const Levels before = gpus || path_exists(path) ? load_state(path) : Levels();
  const Levels after = settled_levels(
      before, [&] { return gpus ? read_levels(gpus.value(), by_user) : Levels(); }, options);
  const auto growth = growth_between(before, after);
  const LeakReport report =
      leak_verdict(growth, total_growth(growth), options.tolerance_bytes,
                   gpus ? Unavailable{.detail = "no GPU was visible at the start"} : gpus.why());

  Record record = arguments.has("json") ? new_record(survey.all) : Record{};
  const Result& result = record.results.emplace_back(result_of(name, report));
  LimitVerdict verdict = judge_leaks(result, static_cast<double>(options.tolerance_bytes));
  verdict.explanation = fmt::format("{}: {}", name, verdict.explanation);
  tell(summary_of(verdict, Terminal::of(STDERR_FILENO)));
  if (const auto file = arguments.text("report")) {
    append_to_file(*file, tracker_lines(name, report, options.tolerance_bytes, unix_seconds()));
  }
  if (const auto file = arguments.text("json")) write_file(*file, to_json(record));
  return exit_status_of(verdict);
}

}  // namespace

Command leaks_start_command() {
  return {"leaks start",
          "[OPTION]…",
          "note the devices' used memory, for `leaks check`",
          Operands::none,
          {gpu_option, state_option},
          start_bracket};
}

Command leaks_check_command() {
  return {
      "leaks check",
      "[OPTION]… NAME",
      "fail if the devices' used memory has grown since `leaks start`",
      Operands::words,
      {tolerance_option,
       {"settle", "DURATION", "how long the driver may take to give memory back; 1s by default"},
       {"report", "FILE", "add a PASS or FAIL line for each device"},
       state_option,
       json_option},
      check_bracket};
}

}  // namespace hiwater
