#include "trace/symbols/kept_files.hpp"

#include <fcntl.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/if_known.hpp"
#include "base/text/units.hpp"

namespace hiwater {
namespace {

constexpr double keep_interval_seconds = 0.05;

/// Keeps hiwater far below the usual limit of 1,024 descriptors.
constexpr std::size_t max_open_binaries = 64;

template <class Content>
bool read_at(const Descriptor& file, std::size_t offset, Content& content) {
  return ::pread(file.number(), &content, sizeof content, off_t(offset)) == sizeof content;
}

/// NFS, FUSE and SMB keep a name for a deleted file while it is open, so holding the file would
/// make the command's `rm -r` fail.
bool can_be_deleted_while_open(const Descriptor& file) {
  constexpr std::uint32_t nfs = 0x6969;
  constexpr std::uint32_t fuse = 0x65735546;
  constexpr std::uint32_t smb2 = 0xfe534d42;
  constexpr std::uint32_t cifs = 0xff534d42;
  constexpr std::array magic_numbers{nfs, fuse, smb2, cifs};
  struct statfs system {};
  return ::fstatfs(file.number(), &system) == 0 &&
         std::ranges::count(magic_numbers, std::uint32_t(system.f_type)) == 0;
}

}  // namespace

std::optional<std::string> read_source_file(const std::string& path, trace::FileVersion version) {
  // A script may have come from a pipe or a terminal, where reading would wait.
  const auto is_that_version = [&] {
    struct stat file {};
    return ::stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) &&
           trace::version_from_status(file) == version;
  };
  if (!is_that_version()) return std::nullopt;
  std::optional<std::string> text = if_known(read_file(path, 8 * mib));
  return is_that_version() ? text : std::nullopt;
}

KeptFiles::KeptFiles(const std::string& trace_folder)
    : frame_tree_(::open((trace_folder + "/" + trace::stacks_file).c_str(), O_RDONLY | O_CLOEXEC)),
      ticker_(
          [this](bool /*is_last*/) {
            keep_new_files();
            return keep_interval_seconds;
          },
          keep_interval_seconds) {}

void KeptFiles::keep_new_files() {
  for (; listed_count_ < trace::max_files_to_keep; ++listed_count_) {
    trace::Offset file = 0;
    read_at(frame_tree_, offsetof(trace::StacksHeader, files_to_keep) + listed_count_ * sizeof file,
            file);
    if (file == 0) return;
    keep(file);
  }
}

void KeptFiles::keep(trace::Offset file) {
  trace::CodeFile code{};
  trace::Entry path_entry{};
  if (!read_at(frame_tree_, file + sizeof(trace::Entry), code) ||
      !read_at(frame_tree_, code.path, path_entry) || path_entry.size > PATH_MAX)
    return;
  std::string path(path_entry.size, '\0');
  if (::pread(frame_tree_.number(), path.data(), path.size(),
              off_t(code.path + sizeof path_entry)) < 0)
    return;

  const std::lock_guard lock(mutex_);
  if (code.kind == trace::CodeFile::Kind::python_source) {
    if (auto text = read_source_file(path, code.version)) sources_[file] = std::move(*text);
  } else if (binaries_.size() < max_open_binaries) {
    Descriptor binary(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (binary && can_be_deleted_while_open(binary)) binaries_[file] = std::move(binary);
  }
}

Descriptor KeptFiles::open_binary(trace::Offset file) const {
  const std::lock_guard lock(mutex_);
  const auto kept = binaries_.find(file);
  if (kept == binaries_.end()) return {};
  return Descriptor(::fcntl(kept->second.number(), F_DUPFD_CLOEXEC, 0));
}

std::map<trace::Offset, std::string> KeptFiles::source_texts() const {
  const std::lock_guard lock(mutex_);
  return sources_;
}

std::optional<std::string> KeptFiles::source_text(trace::Offset file) const {
  const std::lock_guard lock(mutex_);
  const auto kept = sources_.find(file);
  return kept == sources_.end() ? std::nullopt : std::optional(kept->second);
}

}  // namespace hiwater
