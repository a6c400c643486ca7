#include "measure/phases/display_names.hpp"

#include <cstring>
#include <map>
#include <set>

#include "base/text/text.hpp"
#include "phases/names.hpp"

namespace hiwater {
namespace {

std::string text_of(const phases::Node& node) {
  return {node.name.data(), ::strnlen(node.name.data(), node.name.size())};
}

/// Replaces the path separator, or the name would read as two nested phases.
std::string without_separators(std::string text) {
  constexpr std::string_view separator = "›";
  for (std::size_t at = 0; (at = text.find(separator, at)) != text.npos;)
    text.replace(at, separator.size(), ">");
  return text;
}

/// The counter of an inner loop starts again in each epoch, so only its name tells it from a
/// layer's.
bool names_a_loop(const std::string& name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(std::array{"step", "batch", "iter", "iteration"},
                             [&](const char* word) { return lower.ends_with(word); });
}

/// The nodes whose names differ only in their numbers.
class Family {
 public:
  void add(const phases::Node& node) {
    has_lost_numbers_ = has_lost_numbers_ || node.family == phases::no_node;
    const std::string name = text_of(node);
    const bool is_new_to_process = entered_.emplace(name, node.first_pid).second;
    has_recurred_ = has_recurred_ || node.has_recurred || !is_new_to_process;
    if (!names_.insert(name).second) return;
    descents_ += ::strverscmp(name.c_str(), last_name_.c_str()) < 0 ? 1 : 0;
    last_name_ = name;
  }

  bool keeps_numbers(const std::string& plain_name) const {
    if (has_lost_numbers_ || names_.size() < 2 || names_.size() > phases::max_family_members)
      return false;
    if (descents_ == 0 && names_.size() >= 4 && names_a_loop(plain_name)) return false;
    // Threads that take their numbers from one counter can start a little out of order.
    return has_recurred_ || descents_ > names_.size() / 3;
  }

 private:
  std::set<std::string> names_;
  std::set<std::pair<std::string, pid_t>> entered_;
  std::string last_name_;
  std::size_t descents_ = 0;
  bool has_recurred_ = false;
  bool has_lost_numbers_ = false;
};

}  // namespace

std::vector<std::string> display_names_of(const phases::PhaseTable& table,
                                          const std::vector<phases::NodeId>& siblings) {
  const auto numbers = table.names_with_digits > phases::max_names_with_digits
                           ? phases::Numbers::all
                           : phases::Numbers::standalone;
  std::vector<std::string> names;
  std::map<std::string, Family> families;
  for (const phases::NodeId id : siblings) {
    names.emplace_back(phases::folded(text_of(table.nodes[id]), numbers).data());
    families[names.back()].add(table.nodes[id]);
  }
  for (std::size_t at = 0; at < siblings.size(); ++at) {
    const bool keeps_numbers = families[names[at]].keeps_numbers(names[at]);
    names[at] = without_separators(keeps_numbers ? text_of(table.nodes[siblings[at]]) : names[at]);
  }
  return names;
}

}  // namespace hiwater
