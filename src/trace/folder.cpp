#include "trace/folder.hpp"

#include <cerrno>
#include <system_error>

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/files/write_file.hpp"
#include "trace/seccomp_trial.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {
namespace {

bool can_hold_libraries(const std::string& parent) {
  constexpr std::size_t max_path_length = 880;  // The injected code keeps the path on the stack.
  struct statvfs mount {};
  const bool allows_exec =
      ::statvfs(parent.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) == 0;
  // LD_PRELOAD has no way to quote its separators.
  return allows_exec && parent.find_first_of(": $") == std::string::npos &&
         parent.size() < max_path_length;
}

}  // namespace

TraceFolder::TraceFolder()
    : TemporaryFolder(can_hold_libraries,
                      "tracing loads a library from there; set TMPDIR to a writable folder that is "
                      "not mounted noexec") {
  add_private_file(trace::stacks_file, empty_frame_tree());
  if (const auto name = seccomp_marker_file()) add_library(*name, "");
}

void TraceFolder::add_private_file(std::string_view name, std::string_view bytes) const {
  write_file(path_of(name), bytes);
  ::chmod(path_of(name).c_str(), 0600);
}

std::string TraceFolder::add_library(std::string_view name, std::string_view bytes) const {
  write_file(path_of(name), bytes);
  // A child that drops root must still load the library, or its loader would complain.
  if (::geteuid() == 0) {
    ::chmod(path_of(name).c_str(), 0644);
    ::chmod(path().c_str(), 0711);
  }
  return path_of(name);
}

std::string describe_trace_file_error(int error) {
  switch (error) {
    case EACCES:
    case EPERM:
      return "a process of another user cannot write to the trace; run hiwater as that user";
    case ENOENT:
    case ENOTDIR:
      return "a process could no longer find hiwater's folder in TMPDIR, as after a chroot or in "
             "another mount namespace";
    case EFBIG: return "a process has a limit on the size of files (ulimit -f)";
    case EMFILE: return "a process had no descriptor left (ulimit -n)";
    case EDEADLK: return "a thread was interrupted or suspended inside hiwater's library";
    default:
      return "a process could not write to the trace in TMPDIR: " +
             std::generic_category().message(error);
  }
}

}  // namespace hiwater
