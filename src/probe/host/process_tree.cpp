#include "probe/host/process_tree.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <map>
#include <set>

#include "base/text/text.hpp"
#include "probe/host/process.hpp"

namespace hiwater {
namespace {

std::vector<pid_t> children_of(pid_t parent) {
  // A child is listed under the thread that forked it. The task folder's link count gives the
  // number of threads much more cheaply than listing the folder.
  const std::string tasks = fmt::format("/proc/{}/task", parent);
  struct stat folder {};
  const bool one_thread = ::stat(tasks.c_str(), &folder) == 0 && folder.st_nlink == 3;
  std::vector<pid_t> children;
  for (const int thread : one_thread ? std::vector{parent} : list_numbered(tasks)) {
    const auto listed = read_file(fmt::format("{}/{}/children", tasks, thread));
    if (!listed) continue;
    for (const std::string_view word : words(listed.value())) {
      if (const auto child = to_number<pid_t>(word)) children.push_back(*child);
    }
  }
  return children;
}

template <class ChildrenOf>
std::vector<pid_t> breadth_first(pid_t root, ChildrenOf children) {
  std::vector<pid_t> found{root};
  std::set<pid_t> seen{root};  // An orphan can be listed under its old parent and its new one.
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const pid_t child : children(found[next])) {
      if (seen.insert(child).second) found.push_back(child);
    }
  }
  found.erase(found.begin());
  return found;
}

/// The first number on the line of /proc/PID/status that starts with `key`.
template <class Number>
std::optional<Number> status_number(pid_t pid, const char* key) {
  const auto status = read_file(fmt::format("/proc/{}/status", pid));
  const auto numbers = status ? value_of(status.value(), key) : std::nullopt;
  return numbers ? to_number<Number>(numbers->substr(0, numbers->find('\t'))) : std::nullopt;
}

}  // namespace

std::vector<pid_t> descendants_of(pid_t root) {
  if (root == 0) return {};  // 0 means not in /proc, and would match every process.
  static const bool kernel_lists_children = path_exists("/proc/thread-self/children");
  return kernel_lists_children ? breadth_first(root, children_of) : descendants_by_scan(root);
}

std::vector<pid_t> descendants_by_scan(pid_t root) {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const pid_t pid : list_numbered("/proc")) {
    if (const auto state = Process(pid).state()) children[state->parent].push_back(pid);
  }
  return breadth_first(root, [&](pid_t parent) { return children[parent]; });
}

Kinship kinship(pid_t pid, pid_t root) {
  // Some NVIDIA drivers, up to 570.124, list the id of the thread that made the context, not the
  // pid.
  pid = status_number<pid_t>(pid, "Tgid:").value_or(pid);
  // An ancestor may exit during the walk. The process is then reparented, so start over.
  for (int attempt = 0; attempt < 3; ++attempt) {
    for (pid_t at = pid;;) {
      if (at == root) return Kinship::inside;
      const auto state = Process(at).state();
      if (!state && at == pid) return Kinship::hidden;
      if (!state) break;
      if (state->parent == 0) return Kinship::outside;
      at = state->parent;
    }
  }
  return Kinship::outside;
}

std::string process_name(pid_t pid) {
  const auto state = Process(pid).state();
  return state ? state->name : std::string();
}

std::optional<uid_t> user_of(pid_t pid) { return status_number<uid_t>(pid, "Uid:"); }

bool NewProcessWatch::any_since_last_call() {
  const auto text = load_average_.read();
  if (!text) return true;
  const std::string_view last_pid = trim(text->substr(text->rfind(' ') + 1));
  const bool moved = last_pid != last_pid_ || last_pid == "0";  // Sandboxes always say 0.
  const auto number = [](std::string_view digits) { return to_number<int>(digits).value_or(0); };
  births_ = last_pid_.empty() ? 0 : std::max(number(last_pid) - number(last_pid_), 0);
  last_pid_ = last_pid;
  return std::exchange(moved_before_, moved) || moved;
}

}  // namespace hiwater
