#include "ops/leaks/between_commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/files/text_stream.hpp"
#include "base/files/write_file.hpp"
#include "history/project_folder.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/leaks/before_after.hpp"
#include "ops/new_record.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

std::string path_of_state(const std::optional<std::string>& given) {
  return given.value_or(project_folder() + "/leaks-start.json");
}

/// Saved memory levels are meaningless on another machine, or after a reboot.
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
  throw Error(error.what(), "run `hiwater leaks start` first");
}

Result result_of(const std::string& name, const LeakReport& report) {
  const auto leaked = [](const Reading<Bytes>& bytes) -> Metric {
    const auto grown =
        bytes.map([](Bytes growth) { return std::max(static_cast<double>(growth), 0.0); });
    if (!grown) return new_metric(metric::gpu_leaked, grown);
    return new_metric(metric::gpu_leaked, grown, scope::device,
                      "the rise in used memory, less other users'");
  };
  Result result{.name = name, .metrics = {leaked(report.leaked_bytes)}};
  for (const DeviceGrowth& device : report.devices) {
    result.devices.push_back({identity_of(device), {leaked(device.bytes)}});
  }
  return result;
}

Levels levels_of(const Reading<Gpus>& gpus) {
  return gpus ? read_levels(gpus.value(), owner_by_user) : Levels();
}

}  // namespace

std::optional<Unavailable> start_leak_check(const LeakStartOptions& options) {
  const Reading<Gpus> gpus = find_and_choose_gpus(options.gpus).chosen;
  if (!options.state_path) make_project_folder();
  write_file(path_of_state(options.state_path), state_json(levels_of(gpus)));
  return gpus ? std::nullopt : std::optional(gpus.why());
}

LeakEndAnswer end_leak_check(const LeakEndOptions& options) {
  const GpuChoice found = find_and_choose_gpus("all");
  const Reading<Gpus>& gpus = found.chosen;
  const std::string path = path_of_state(options.state_path);
  const Levels before = gpus || path_exists(path) ? load_state(path) : Levels();
  const Levels after = settled_levels(
      before, [&] { return levels_of(gpus); }, options.criteria);
  const auto growth = growth_between(before, after);
  const Bytes tolerance = options.criteria.tolerance_bytes;
  const LeakReport report =
      leak_report(growth, total_growth(growth), tolerance,
                  gpus ? Unavailable{.detail = "no GPU was visible at the start"} : gpus.why());

  Record record = options.describes_setup ? new_record(found.all) : Record{};
  const Result& result = record.results.emplace_back(result_of(options.name, report));
  LimitVerdict verdict = judge_leaks(result, static_cast<double>(tolerance));
  verdict.explanation = fmt::format("{}: {}", options.name, verdict.explanation);
  return {report, verdict, record};
}

}  // namespace hiwater
