// Bindings for profiling the Python process itself. A `line` is one record as JSON.

#include "ops/run/why.hpp"

#include "binding.hpp"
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

std::string explanation_text(const std::string& line) {
  return format_profiles(result_in(line), {});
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
  add_function<explanation_text>(module, "explanation", {"line"});
  add_function<lines_json>(module, "profile_lines", {"line", "name"});
}

}  // namespace hiwater::python
