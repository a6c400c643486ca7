#include "judge/causes/source_tree.hpp"

#include "base/files/file_tree.hpp"
#include "base/files/read_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

bool ends_with_path(const std::string& whole, const std::string& end) {
  return whole == end || whole.ends_with("/" + end);
}

/// The part of `path` below site-packages or dist-packages, where Python installs packages.
std::optional<std::string> path_in_site_packages(const std::string& path) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = ("/" + path).rfind(folder); at != std::string::npos)
      return path.substr(at + folder.size() - 1);
  }
  return std::nullopt;
}

}  // namespace

SourceTree::SourceTree(const std::vector<std::string>& files, std::string root)
    : root_(std::move(root)) {
  for (const std::string& file : files) by_name_.emplace(file_name(file), file);
}

std::string SourceTree::shortened(const std::string& path) const {
  if (root_.empty() || !path.starts_with(root_ + "/")) return path;
  return normal_path(path.substr(root_.size() + 1));
}

std::optional<std::string> SourceTree::file_at(const std::string& path) const {
  const auto [first, last] = by_name_.equal_range(file_name(path));
  if (first == last) return std::nullopt;
  const std::string relative = normal_path(shortened(path));
  const bool is_outside_root = !root_.empty() && relative.starts_with('/');
  const std::optional<std::string> installed = path_in_site_packages(relative);
  const bool is_system_file = starts_with_any(relative, {"/usr/include/", "/usr/lib"}) ||
                              relative.find("lib/python3") != std::string::npos;
  std::optional<std::string> best;
  for (auto entry = first; entry != last && !is_outside_root; ++entry) {
    const std::string& file = entry->second;
    if (installed) {
      // The package may lie in a folder such as src/. The shortest match is the likeliest.
      if (ends_with_path(file, *installed) && (!best || file.size() < best->size())) best = file;
    } else if (!is_system_file && ends_with_path(relative, file)) {
      // The checkout may have been anywhere. The longest match is the likeliest.
      if (!best || file.size() > best->size()) best = file;
    }
  }
  return best;
}

}  // namespace hiwater
