// Bindings for profiling the Python process itself. A `line` is one record as JSON.

#include "ops/run/why.hpp"

#include "binding.hpp"
#include "measure/scope/start_up_growth.hpp"
#include "record/json/record_json.hpp"
#include "report/profile_lines.hpp"
#include "report/text/why.hpp"

namespace hiwater::python {
namespace {

Result result_in(const std::string& line) {
  return read_record(json::Document(line, "record").root()).results.at(0);
}

std::unique_ptr<OwnProfile> start_profile() { return std::make_unique<OwnProfile>(); }

std::string explained(OwnProfile& profile, const std::string& line) {
  Result result = result_in(line);
  profile.explain(result);
  return results_json({.results = {result}});
}

/// The table of the profile `name`. Empty if the result does not have it.
std::string explanation_text(const std::string& line, const std::string& name,
                             const std::string& heading) {
  const Result result = result_in(line);
  const Profile* found = result.why.find(name);
  return found ? format_profile(*found, heading, {}) : "";
}

std::unique_ptr<StartUpGrowth> new_start_up_growth() { return std::make_unique<StartUpGrowth>(); }

Bytes start_up_share_of(const StartUpGrowth& growth, const std::string& line) {
  return growth.share_of_peak(result_in(line).timeline(timeline::host).points);
}

std::string lines_json(const std::string& line, const std::string& name) {
  const Why why = result_in(line).why;
  const Profile* found = why.find(name);
  const Profile* growing = name == profile::cpu ? nullptr : why.find(profile::growing);
  json::Writer out;
  out.objects(found ? lines_of(*found, growing) : std::vector<ProfileLine>(),
              [&](const ProfileLine& one) {
                if (name == profile::cpu) {
                  out.field("seconds", one.value);
                } else {
                  out.field("bytes", static_cast<Bytes>(one.value));
                }
                out.field("kind", one.kind);
                out.field("place", one.place);
                out.field("source", one.source);
                if (name == profile::cpu) return;
                out.field("standard_error", one.standard_error);
                out.field("bytes_per_second", one.bytes_per_second);
              });
  return out.take();
}

}  // namespace

void bind_why(PyObject* module) {
  Class<OwnProfile>::with_constructor<start_profile, Gil::released>(module, "OwnProfile")
      .method<&OwnProfile::stop, Gil::released>("stop")
      .method<explained, Gil::released>("explain", {"line"});
  add_function<explanation_text>(module, "explanation", {"line", "name", "heading"});
  Class<StartUpGrowth>::with_constructor<new_start_up_growth>(module, "StartUpGrowth")
      .method<&StartUpGrowth::start_clock>("start_clock")
      .method<&StartUpGrowth::begin_import>("begin_import")
      .method<&StartUpGrowth::end_import>("end_import")
      .method<start_up_share_of>("share_of_peak", {"line"});
  add_function<lines_json>(module, "profile_lines", {"line", "name"});
}

}  // namespace hiwater::python
