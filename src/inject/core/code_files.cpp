#include "inject/core/code_files.hpp"

#include <unistd.h>

#include <charconv>
#include <cstring>

#include "base/system/nanoseconds.hpp"
#include "inject/core/modules.hpp"

namespace hiwater::inject {
namespace {

/// On the clock that file times use. A fork inherits it, as it inherits its parent's code.
std::int64_t process_start_nanoseconds = 0;

[[gnu::constructor]] void note_process_start() {
  process_start_nanoseconds = nanoseconds_on(CLOCK_REALTIME);
}

/// Leaves a path as it is if the result would not fit.
void make_absolute(PathBuffer& path) {
  PathBuffer absolute{};
  if (path[0] == '/' || !::getcwd(absolute.data(), absolute.size())) return;
  const std::size_t folder_length = std::strlen(absolute.data());
  const std::size_t name_length = std::strlen(path.data());
  if (folder_length + 1 + name_length >= absolute.size()) return;
  absolute[folder_length] = '/';
  std::memcpy(&absolute[folder_length + 1], path.data(), name_length + 1);
  path = absolute;
}

/// From the module's notes in memory. Empty if it has none.
std::string_view build_id_of(const link_map& module) {
  for (const ElfW(Phdr) & segment : segments_of(module)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::size_t alignment = segment.p_align == 8 ? 8 : 4;
    const auto aligned = [&](std::size_t at) { return (at + alignment - 1) & ~(alignment - 1); };
    const auto* notes = reinterpret_cast<const char*>(module.l_addr + segment.p_vaddr);
    if (!is_readable(std::uintptr_t(notes))) continue;
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const std::size_t content = aligned(at + sizeof *note + note->n_namesz);
      if (content + note->n_descsz > segment.p_memsz) break;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
          std::memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
        return {notes + content, note->n_descsz};
      at = aligned(content + note->n_descsz);
    }
  }
  return {};
}

/// Lists the file for hiwater, unless it is listed already or the list is full.
void ask_to_keep(trace::Offset file) {
  for (std::atomic<trace::Offset>& slot : frame_tree()->files_to_keep) {
    trace::Offset listed = 0;
    if (slot.compare_exchange_strong(listed, file) || listed == file) return;
  }
}

trace::Offset intern_file(std::string_view path, trace::FileVersion version,
                          trace::CodeFile::Kind kind) {
  const trace::Offset file = intern(trace::CodeFile{version, intern(path), kind});
  if (file != 0 && version != trace::unknown_version && !is_installed(path)) ask_to_keep(file);
  return file;
}

}  // namespace

void find_module_path(const link_map& module, PathBuffer& path) {
  path = {};
  if (module.l_name[0] != '\0') {
    std::strncat(path.data(), module.l_name, path.size() - 1);
    return make_absolute(path);
  }
  // /proc/self/exe is unreadable once the main thread has ended.
  if (::readlink("/proc/self/exe", path.data(), path.size() - 1) < 0 &&
      ::readlink("/proc/thread-self/exe", path.data(), path.size() - 1) < 0)
    path[0] = '?';
}

bool is_installed(std::string_view path) {
  return path.starts_with("/lib") || path.starts_with("/usr/lib") ||
         path.find("-packages/") != std::string_view::npos ||
         path.find("/lib/python3") != std::string_view::npos;
}

void set_process_start(std::int64_t nanoseconds) { process_start_nanoseconds = nanoseconds; }

trace::Offset intern_module_file(const link_map& module, const PathBuffer& path) {
  trace::FileVersion version = trace::unknown_version;
  if (struct stat file{}; ::stat(path.data(), &file) == 0) {
    const std::string_view build_id = build_id_of(module);
    version = build_id.empty() ? trace::version_from_status(file)
                               : trace::version_from_build_id(build_id);
  }
  return intern_file(path.data(), version, trace::CodeFile::Kind::native_module);
}

trace::Offset intern_perf_map() {
  std::array<char, 32> path{"/tmp/perf-"};
  char* end = std::to_chars(path.data() + std::strlen(path.data()), path.end(), ::getpid()).ptr;
  std::strcpy(end, ".map");  // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
  return intern(trace::CodeFile{trace::FileVersion(process_start_nanoseconds), intern(path.data()),
                                trace::CodeFile::Kind::perf_map});
}

trace::Offset intern_python_file(PathBuffer& path) {
  trace::FileVersion version = trace::unknown_version;
  if (struct stat file{}; path[0] != '<' && ::stat(path.data(), &file) == 0) {
    make_absolute(path);
    // A file that has changed since the process began may have changed after Python read it.
    if (in_nanoseconds(file.st_mtim) <= process_start_nanoseconds)
      version = trace::version_from_status(file);
  }
  return intern_file(path.data(), version, trace::CodeFile::Kind::python_source);
}

}  // namespace hiwater::inject
