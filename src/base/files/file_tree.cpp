#include "base/files/file_tree.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/text/text.hpp"
#include "hiwater/error.hpp"

namespace hiwater {

void walk_tree(const std::string& folder,
               const std::function<void(const std::string&, const struct stat&)>& visit) {
  for (const std::string& name : list_folder(folder)) {
    const std::string path = fmt::format("{}/{}", folder, name);
    struct stat status {};
    if (name == ".git" || ::lstat(path.c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) walk_tree(path, visit);
    if (S_ISREG(status.st_mode)) visit(path, status);
  }
}

void remove_tree(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return;
  if (!S_ISDIR(status.st_mode)) {
    ::unlink(path.c_str());
    return;
  }
  ::chmod(path.c_str(), S_IRWXU);
  for (const std::string& name : list_folder(path)) remove_tree(fmt::format("{}/{}", path, name));
  ::rmdir(path.c_str());
}

void copy_file(const std::string& from, const std::string& to) {
  struct stat status {};
  const auto failure = [&] {
    return Error(fmt::format("cannot copy {} to {}: {}", from, to, system_message()));
  };
  if (::lstat(from.c_str(), &status) != 0) throw failure();
  make_folder(to.substr(0, to.rfind('/')));
  if (S_ISLNK(status.st_mode) && ::symlink(read_link(from).c_str(), to.c_str()) != 0)
    throw failure();
  if (!S_ISREG(status.st_mode)) return;
  const Descriptor source(::open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (source.number() < 0) throw failure();
  const Descriptor copy(
      ::open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS));
  if (copy.number() < 0) throw failure();
  while (const ssize_t sent = ::sendfile(copy.number(), source.number(), nullptr, 1U << 30U)) {
    if (sent < 0) throw failure();
  }
}

std::string normal_path(const std::string& path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, '/')) {
    if (part == ".." && !parts.empty() && parts.back() != "..") {
      parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.emplace_back(part);
    }
  }
  return (path.starts_with('/') ? "/" : "") + join(parts, "/");
}

}  // namespace hiwater
