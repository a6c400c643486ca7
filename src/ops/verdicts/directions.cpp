#include "ops/verdicts/directions.hpp"

#include <fmt/format.h>

#include "base/files/read_file.hpp"
#include "base/files/text_stream.hpp"
#include "base/text/vocabulary.hpp"
#include "probe/git/repository.hpp"

namespace hiwater {

ChosenDirections chosen_directions(const std::vector<std::string>& settings) {
  ChosenDirections chosen;
  const std::string path = Repository().root().value_or(".") + "/.hiwater.conf";
  const std::string text = path_exists(path) ? read_text_file(path, mib) : "";
  int number = 0;
  for (const std::string_view typed : split(text, '\n')) {
    const std::string where = fmt::format("{}:{}", path, ++number);
    const std::string_view line = trim(typed);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string_view name = words(line).front();
    if (name != "better")
      throw Error(fmt::format("{}: there is no setting '{}'", where, name),
                  "write lines such as: better FPS=higher");
    chosen.add(trim(line.substr(name.size())), where, ChosenDirections::Origin::project);
  }
  for (const std::string& setting : settings)
    chosen.add(setting, vocabulary().better, ChosenDirections::Origin::this_call);
  return chosen;
}

std::vector<std::string> warnings_about(const ChosenDirections& chosen) {
  std::vector<std::string> warnings;
  for (const std::string& name : chosen.unmatched())
    warnings.push_back(fmt::format("{} names '{}', which is no metric or case of these results",
                                   vocabulary().better, name));
  return warnings;
}

}  // namespace hiwater
