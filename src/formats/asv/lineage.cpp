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

constexpr std::array lineage_keys{"gpu", "cuda", "machine", "os", "python"};

std::optional<AsvLineage> best_in(const std::string& folder, const Params& likely) {
  std::optional<AsvLineage> best;
  std::pair<int, double> best_rank;
  for (const std::string& name : list_folder(folder)) try {
      const auto text =
          name.ends_with(".json") ? read_file(fmt::format("{}/{}", folder, name)) : Unavailable{};
      if (!text) continue;
      const json::Document file(text.value(), name);
      const Params params = params_at(file.root(), "params");
      const auto has = [&](const char* key) { return params.find(key) != nullptr; };
      if (params.size() != lineage_keys.size() || !std::ranges::all_of(lineage_keys, has)) continue;
      const auto agrees = [&](const Params::Entry& fact) {
        return has(fact.first.c_str()) && *params.find(fact.first) == fact.second;
      };
      const std::pair rank(static_cast<int>(std::ranges::count_if(likely, agrees)),
                           file.root().number_at("date").value_or(0));
      if (best && rank <= best_rank) continue;
      best = {params, file.root().number_at("version") == 1.0};
      best_rank = rank;
    } catch (const Error&) {  // asv passes over such a file too.
    }
  return best;
}

std::string without_slashes(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name.starts_with('.') ? "_" + name : name;
}

}  // namespace

std::string AsvLineage::file_name(const std::string& commit) const {
  return without_slashes(*params.find("machine")) + "/" +
         without_slashes(fmt::format("{}-python{}-cuda{}-{}.json", commit, *params.find("python"),
                                     *params.find("cuda"), *params.find("os")));
}

std::optional<AsvLineage> lineage_in(const std::string& results, const Machine& machine,
                                     const Params& stated) {
  // RAPIDS's scripts name a machine by its architecture.
  Params own{{"gpu", machine.gpus.empty() ? "" : machine.gpus.front()},
             {"cuda", ""},
             {"machine", machine.arch},
             {"os", "Linux " + machine.kernel},
             {"python", ""}};
  for (const char* key : lineage_keys) {
    if (const std::string* value = stated.find(key)) own[key] = *value;
  }
  std::optional<AsvLineage> found = best_in(results + "/" + without_slashes(own["machine"]), own);
  if (!stated.find("machine")) {
    if (auto by_host = best_in(results + "/" + without_slashes(machine.name), own)) found = by_host;
  }
  if (found) {
    for (const char* key : lineage_keys) {
      if (const std::string* value = stated.find(key)) found->params[key] = *value;
    }
    return found;
  }
  // A new machine must not spoil the folder for asvdb either.
  for (const std::string& name : list_folder(results)) {
    const auto other = best_in(join({results, name}, "/"), {});
    if (other && other->has_first_format) return AsvLineage{own, true};
  }
  return std::nullopt;
}

}  // namespace hiwater
