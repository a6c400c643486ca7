#include "ops/versus/checkout_verifier.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files/file_tree.hpp"
#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/if_known.hpp"
#include "base/system/nanoseconds.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"

namespace hiwater {
namespace {

/// Sets the atime to 0. The kernel then records the next read, even on a relatime mount.
void reset_access_time(const std::string& path) {
  const std::array<timespec, 2> times{{{0, 0}, {0, UTIME_OMIT}}};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
}

bool has_access_time(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && status.st_atime != 0;
}

std::string first_bytes_of(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(4, 0);
  bytes.resize(std::max<ssize_t>(::read(file.number(), bytes.data(), bytes.size()), 0));
  return bytes;
}

std::int64_t mtime_nanoseconds(const struct stat& status) { return in_nanoseconds(status.st_mtim); }

std::string folder_above(const std::string& path) { return path.substr(0, path.rfind('/')); }

/// The path from the folder above the file's outermost package, such as "pkg/module.py".
std::string import_path_of(const std::string& file) {
  std::string folder = folder_above(file);
  while (!folder.empty() && path_exists(folder + "/__init__.py")) folder = folder_above(folder);
  return file.substr(folder.size() + 1);
}

bool is_in_site_packages(const std::string& path) {
  return path.find("-packages/") != std::string::npos;
}

}  // namespace

CheckoutVerifier::CheckoutVerifier(std::string root, std::string log_folder,
                                   const std::vector<std::string>& extra_paths)
    : root_(std::move(root)), log_folder_(std::move(log_folder)), extra_paths_(extra_paths) {
  make_folder(log_folder_ + "/loader");
  bool has_probed_atime = false;
  walk_tree(root_, [&](const std::string& path, const struct stat& status) {
    mtimes_[path] = mtime_nanoseconds(status);
    reset_access_time(path);
    // Even reading an empty file sets its access time, so it must not be tried.
    if (has_probed_atime || status.st_size == 0 || first_bytes_of(path).empty()) return;
    has_probed_atime = true;
    keeps_access_times_ = has_access_time(path);
    reset_access_time(path);
  });
  for (const std::string& path : extra_paths) {
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0)
      mtimes_[path] = mtime_nanoseconds(status);
  }
}

void CheckoutVerifier::watch_originals(const std::string& users_root,
                                       const std::vector<std::string>& files) {
  std::vector<std::string> scripts;
  for (const std::string& file : files) {
    const std::string path = fmt::format("{}/{}", users_root, file);
    if (file.ends_with(".py") || file.ends_with(".sh") || ::access(path.c_str(), X_OK) == 0)
      scripts.push_back(path);
  }
  originals_.emplace(scripts);
}

std::vector<std::string> CheckoutVerifier::environment() const {
  return {"LD_DEBUG=libs", "LD_DEBUG_OUTPUT=" + log_folder_ + "/loader/process",
          "PYTHONPYCACHEPREFIX=" + log_folder_ + "/python", "PYTHONDONTWRITEBYTECODE"};
}

std::vector<std::string> CheckoutVerifier::files_written() const {
  constexpr std::size_t max_files = 50;
  std::vector<std::string> files;
  const auto consider = [&](const std::string& path, const struct stat& status) {
    const auto before = mtimes_.find(path);
    if ((before == mtimes_.end() || before->second != mtime_nanoseconds(status)) &&
        S_ISREG(status.st_mode) && status.st_size < 64 * mib && files.size() < max_files)
      files.push_back(path);
  };
  for (const std::string& path : extra_paths_) {
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0) consider(path, status);
  }
  walk_tree(root_, consider);
  return files;
}

bool CheckoutVerifier::was_read(const std::string& path) const {
  return keeps_access_times_ && has_access_time(path);
}

/// A module that Python imported from outside, although the checkout has the same module. Unless
/// its package is at most one folder below the root, the module counts only if the revisions differ
/// in it, because it may be a vendored copy of a library.
std::optional<std::string> CheckoutVerifier::module_from_elsewhere(
    const std::vector<std::string>& tracked, const std::set<std::string>& changed) const {
  const std::string pycache = log_folder_ + "/python";
  std::map<std::string, std::string> outside;
  walk_tree(pycache, [&](const std::string& compiled, const struct stat&) {
    const std::string file =
        compiled.substr(0, compiled.find('.', compiled.rfind('/'))).substr(pycache.size()) + ".py";
    const bool is_standard_library =
        file.find("/lib/python3") != std::string::npos && !is_in_site_packages(file);
    if (!is_standard_library && !file.starts_with(root_ + "/"))
      outside[import_path_of(file)] = file;
  });
  for (const std::string& file : tracked) {
    if (outside.empty() || !file.ends_with(".py")) continue;
    const std::string path = fmt::format("{}/{}", root_, file);
    const std::string name = import_path_of(path);
    const bool is_of_a_main_package =
        name.find('/') != std::string::npos &&
        std::ranges::count(file, '/') <= std::ranges::count(name, '/') + 1;
    if (outside.contains(name) && !was_read(path) &&
        (is_of_a_main_package || changed.contains(file)))
      return outside.at(name);
  }
  return std::nullopt;
}

/// An executable or library that was loaded from outside, although the checkout has one so named.
std::optional<std::string> CheckoutVerifier::binary_from_elsewhere() const {
  std::map<std::string, std::string> outside;
  std::set<std::string> inside;
  walk_tree(log_folder_ + "/loader", [&](const std::string& log, const struct stat&) {
    const std::string text = if_known(read_file(log)).value_or("");
    for (const std::string_view line : split(text, '\n')) {
      for (const std::string_view start : {"calling init: ", "initialize program: "}) {
        const std::size_t at = line.find(start);
        if (at == std::string_view::npos) continue;
        const std::string path(line.substr(at + start.size()));
        const bool is_relative = !path.starts_with('/') && path.find('/') != std::string::npos;
        if (is_relative || path.starts_with(root_ + "/")) inside.insert(file_name(path));
        outside[file_name(path)] = path;
      }
    }
  });
  for (const auto& entry : mtimes_) {
    const std::string& path = entry.first;
    const std::string name = file_name(path);
    if (outside.contains(name) && !inside.contains(name) && path.starts_with(root_ + "/") &&
        !is_in_site_packages(path) && !was_read(path) && first_bytes_of(path) == "\177ELF")
      return outside.at(name);
  }
  return std::nullopt;
}

/// A changed script that the run opened in the user's working tree. That can be deliberate, to keep
/// a benchmark fixed, so it is accepted if the run also read a changed file of the checkout, or a
/// build product of one.
std::optional<std::string> CheckoutVerifier::script_from_users_tree(
    const std::vector<std::string>& tracked, const std::set<std::string>& changed) const {
  const auto opened = originals_ ? originals_->take_opened() : std::vector<std::string>();
  if (opened.empty() || !keeps_access_times_) return std::nullopt;
  const std::set<std::string> sources(tracked.begin(), tracked.end());
  for (const auto& entry : mtimes_) {
    if (!entry.first.starts_with(root_ + "/") || !was_read(entry.first)) continue;
    const std::string file = entry.first.substr(root_.size() + 1);
    if (changed.contains(file) || (!sources.contains(file) && changed.size() > opened.size()))
      return std::nullopt;
  }
  return opened.front();
}

std::optional<std::string> CheckoutVerifier::why_other_code_ran(
    const std::vector<std::string>& tracked, const std::set<std::string>& changed) const {
  const bool read_any = std::ranges::any_of(mtimes_, [&](const auto& entry) {
    return entry.first.starts_with(root_ + "/") && was_read(entry.first);
  });
  if (const auto module = module_from_elsewhere(tracked, changed))
    return fmt::format("Python imports {}, and not the checkout's copy", *module);
  if (const auto binary = binary_from_elsewhere())
    return fmt::format("the command uses the installed {}, and not the checkout's", *binary);
  if (const auto script = script_from_users_tree(tracked, changed))
    return fmt::format("the command runs {}, and not the checkout's copy", *script);
  if (keeps_access_times_ && !read_any) return "the command reads no file of the checkout";
  return std::nullopt;
}

}  // namespace hiwater
