#include "record/result.hpp"

#include <array>

#include "base/text.hpp"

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

std::string title_of(const Result& result) {
  return result.params.empty() ? result.name : result.name + " " + describe(result.params);
}

std::string case_key(const Result& result) {
  return Params::key_part(result.name) + Params::key_part(result.params.key());
}

}  // namespace hiwater
