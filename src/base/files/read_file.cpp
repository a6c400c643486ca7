#include "base/files/read_file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

Unavailable unreadable(const std::string& path) {
  const bool forbidden = errno == EACCES || errno == EPERM;
  return {forbidden ? Unavailable::Cause::no_permission : Unavailable::Cause::not_supported,
          fmt::format("{}: {}", path, system_message())};
}

/// Only the lower half of RLIMIT_NOFILE is used for caching. The rest of the program needs some.
bool can_keep_open(int descriptor) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(descriptor) < limit.rlim_cur / 2;
}

}  // namespace

std::string system_message() { return std::generic_category().message(errno); }

Reading<std::string> read_file(const std::string& path, std::size_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return unreadable(path);
  std::string text;
  struct stat status {};
  const bool may_be_large = max_bytes > 4096 && ::fstat(file.number(), &status) == 0;
  const std::size_t size = may_be_large && status.st_size > 4096 ? status.st_size : 0;
  const auto too_long = [&] {
    return Unavailable{Unavailable::Cause::not_supported,
                       fmt::format("{}: longer than {} bytes", path, max_bytes)};
  };
  if (size > max_bytes) return too_long();
  text.reserve(size + 64);  // The JSON parser needs padding, and would otherwise copy the text.
  std::array<char, 65536> block;
  while (text.size() <= max_bytes) {
    const ssize_t count = ::read(file.number(), block.data(), block.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) return unreadable(path);
    if (count > 0) text.append(block.data(), count);
    if (count > 0 && max_bytes <= 4096 && text.size() <= max_bytes && text.ends_with('\n'))
      return text;  // sysfs returns a whole value in one read, so skip the read of EOF.
  }
  return too_long();
}

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  DIR* folder = ::opendir(path.c_str());
  if (!folder) return names;
  while (const dirent* entry = ::readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(folder);
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<int> list_numbered(const std::string& path, std::string_view prefix) {
  std::vector<int> numbers;
  for (const std::string_view name : list_folder(path)) {
    if (!name.starts_with(prefix)) continue;
    if (const auto number = to_number<int>(name.substr(prefix.size()))) numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

std::string absolute_path(const std::string& path) {
  std::array<char, PATH_MAX> real;
  return ::realpath(path.c_str(), real.data()) ? real.data() : path;
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  return length > 0 ? std::string(target.data(), length) : std::string();
}

std::optional<std::string_view> KernelFile::read() {
  thread_local std::string buffer(4096, '\0');
  Descriptor opened;
  if (!cached_descriptor_) opened = Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (opened && can_keep_open(opened.number()))
    cached_descriptor_ = std::exchange(opened, Descriptor());
  const int file = cached_descriptor_ ? cached_descriptor_.number() : opened.number();
  for (;; buffer.resize(2 * buffer.size())) {
    const ssize_t count = ::pread(file, buffer.data(), buffer.size(), 0);
    if (count < 0) return std::nullopt;
    if (static_cast<std::size_t>(count) < buffer.size())
      return {{buffer.data(), std::size_t(count)}};
  }
}

}  // namespace hiwater
