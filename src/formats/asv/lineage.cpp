#include "formats/asv/lineage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/files/read_file.hpp"
#include "base/json/reader.hpp"
#include "base/text/text.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

constexpr std::array asvdb_param_keys{"gpu", "cuda", "machine", "os", "python"};

/// The series of the asvdb result file that matches most `expected` params. The newest wins ties.
std::optional<AsvdbSeries> best_series_in(const std::string& folder, const Params& expected) {
  std::optional<AsvdbSeries> best;
  std::pair<int, double> best_rank;
  for (const std::string& name : list_folder(folder)) try {
      const auto text =
          name.ends_with(".json") ? read_file(fmt::format("{}/{}", folder, name)) : Unavailable{};
      if (!text) continue;
      const json::Document file(text.value(), name);
      const Params params = params_at(file.root(), "params");
      const auto has = [&](const char* key) { return params.find(key) != nullptr; };
      if (params.size() != asvdb_param_keys.size() || !std::ranges::all_of(asvdb_param_keys, has))
        continue;
      const auto matches = [&](const Params::Entry& fact) {
        return has(fact.first.c_str()) && *params.find(fact.first) == fact.second;
      };
      const std::pair rank(static_cast<int>(std::ranges::count_if(expected, matches)),
                           file.root().number_at("date").value_or(0));
      if (best && rank <= best_rank) continue;
      best = {params, file.root().number_at("version") == 1.0};
      best_rank = rank;
    } catch (const Error&) {  // asv also skips unreadable files.
    }
  return best;
}

std::string without_slashes(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name.starts_with('.') ? "_" + name : name;
}

}  // namespace

std::string AsvdbSeries::file_name(const std::string& commit) const {
  return without_slashes(*params.find("machine")) + "/" +
         without_slashes(fmt::format("{}-python{}-cuda{}-{}.json", commit, *params.find("python"),
                                     *params.find("cuda"), *params.find("os")));
}

std::optional<AsvdbSeries> find_asvdb_series(const std::string& results, const Machine& machine,
                                             const Params& stated) {
  // RAPIDS's scripts name a machine by its architecture.
  Params this_machine{{"gpu", machine.gpus.empty() ? "" : machine.gpus.front()},
                      {"cuda", ""},
                      {"machine", machine.arch},
                      {"os", "Linux " + machine.kernel},
                      {"python", ""}};
  for (const char* key : asvdb_param_keys) {
    if (const std::string* value = stated.find(key)) this_machine[key] = *value;
  }
  std::optional<AsvdbSeries> found =
      best_series_in(results + "/" + without_slashes(this_machine["machine"]), this_machine);
  if (!stated.find("machine")) {
    if (auto by_host = best_series_in(results + "/" + without_slashes(machine.name), this_machine))
      found = by_host;
  }
  if (found) {
    for (const char* key : asvdb_param_keys) {
      if (const std::string* value = stated.find(key)) found->params[key] = *value;
    }
    return found;
  }
  // A new machine uses format 1 if the others do, so that asvdb can still read the folder.
  for (const std::string& name : list_folder(results)) {
    const auto other = best_series_in(join({results, name}, "/"), {});
    if (other && other->uses_format_1) return AsvdbSeries{this_machine, true};
  }
  return std::nullopt;
}

}  // namespace hiwater
