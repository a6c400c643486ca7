#include "measure/phases/phase_lines.hpp"

#include <cmath>
#include <map>

#include "base/text/text.hpp"

namespace hiwater {

void label_lines_by_path(Why& why, const std::function<std::string(phases::NodeId)>& path_of) {
  const auto path_of_label = [&](const std::string& label) {
    return path_of(to_number<phases::NodeId>(label).value_or(phases::no_node));
  };
  for (Profile& profile : why.profiles) {
    const bool is_memory = profile.name() == profile::host_by_phase;
    if (!is_memory && profile.name() != profile::cpu_by_phase) continue;
    std::map<std::string, double> by_node;
    for (const Profile::Row& row : profile.rows()) by_node[row.label] += row.value;
    std::map<std::string, std::pair<double, std::string>> largest_node_by_path;
    for (const auto& [node, value] : by_node) {
      auto& largest = largest_node_by_path[path_of_label(node)];
      largest = std::max(largest, {value, node});
    }

    Profile labelled(profile.name(), profile.quantity());
    for (const Profile::Row& row : profile.rows()) {
      const std::string path = path_of_label(row.label);
      if (path.empty() || (is_memory && largest_node_by_path[path].second != row.label)) continue;
      Profile::Row& sum =
          labelled.add(row.kind, profile.stacks().stack_at(row.stack), row.value, path, row.detail);
      sum.standard_error = std::hypot(sum.standard_error, row.standard_error);
      sum.site = row.site;
      sum.source = row.source;
    }
    labelled.sort();
    profile = std::move(labelled);
  }
}

}  // namespace hiwater
