#include "trace/symbols/python_paths.hpp"

#include <algorithm>

namespace hiwater {
namespace {

/// The rest of the path after the last folder whose path contains `marker`, or empty.
std::string_view path_below(std::string_view path, std::string_view marker) {
  const std::size_t at = path.rfind(marker);
  if (at == std::string_view::npos) return {};
  return path.substr(path.find('/', at + marker.size() - 1) + 1);
}

}  // namespace

std::string_view installed_package_of(std::string_view path) {
  const std::string_view below = path_below(path, "-packages/");
  return below.substr(0, below.find('/'));
}

std::string module_name_of(std::string_view path) {
  for (const std::string_view suffix : {"/__init__.py", ".py"}) {
    if (path.ends_with(suffix)) path.remove_suffix(suffix.size());
  }
  std::string name(path_below(path, "-packages/"));
  if (name.empty()) name = path_below(path, "/lib/python3");
  if (name.empty()) name = path.substr(path.rfind('/') + 1);
  std::ranges::replace(name, '/', '.');
  return name;
}

}  // namespace hiwater
