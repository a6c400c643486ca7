#include "record/result.hpp"

#include <array>

#include <algorithm>

#include "base/secrets/redaction.hpp"
#include "base/text/text.hpp"

namespace hiwater {

const NamedTimeline& Result::timeline(std::string_view wanted) const {
  static const NamedTimeline none;
  for (const NamedTimeline& named : timelines) {
    if (named.name == wanted) return named;
  }
  return none;
}

const char* name_of(Status status) {
  return std::array{"ok", "failed", "skipped"}.at(static_cast<std::size_t>(status));
}

std::string describe(const Params& params) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : params) pairs.push_back(join({name, value}, "="));
  return join(pairs, " ");
}

void warn_once(Result& result, const std::string& warning) {
  if (std::ranges::find(result.warnings, warning, &Warning::text) == result.warnings.end())
    result.warnings.emplace_back(warning);
}

std::vector<Result> cases_of_phases(const Result& result) {
  std::vector<Result> cases;
  for (const Result& phase : result.phases) {
    Result phase_case{result.name + phase_separator + phase.name, result.params, result.status, "",
                      phase.metrics};
    for (const DeviceResult& device : result.devices)
      phase_case.devices.push_back({device.identity});
    // This marks that each sample came from a process of its own, which `compare` needs to know.
    if (result.command) phase_case.command = CommandDetails{};
    phase_case.version = result.version;
    cases.push_back(phase_case);
    phase_case.phases = phase.phases;  // After the copy, so that the listed cases have none.
    for (Result& inner : cases_of_phases(phase_case)) cases.push_back(std::move(inner));
  }
  return cases;
}

std::string title_of(const Result& result) {
  return result.params.empty() ? result.name : result.name + " " + describe(result.params);
}

std::string case_key(const Result& result) {
  return Params::key_part(result.name) + Params::key_part(result.params.key());
}

void redact_name_and_params(Result& result) {
  result.name = redacted_name(std::move(result.name));
  for (const auto& [name, value] : result.params) {
    if (std::string masked = redacted_value(name, value); masked != value)
      result.params[name] = std::move(masked);
  }
}

}  // namespace hiwater
