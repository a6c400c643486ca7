#include "phases/phase_table.hpp"

#include <dirent.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>

#include "phases/proc_text.hpp"

namespace hiwater::phases {
namespace {

using ProcPath = std::array<char, 48>;

ProcPath path_of(pid_t pid, const char* name) {
  ProcPath path;
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", pid, name);
  return path;
}

bool begins_with_word(const char* text, const char* word) {
  const std::size_t length = std::strlen(word);
  return std::strncmp(text, word, length) == 0 && text[length] <= ' ';
}

int open_table_among(DIR* descriptors) {
  constexpr std::size_t prefix = sizeof "/memfd:" - 1;
  while (const dirent* link = ::readdir(descriptors)) {
    std::array<char, 64> target{};
    if (::readlinkat(::dirfd(descriptors), link->d_name, target.data(), target.size() - 1) > 0 &&
        std::strncmp(target.data(), "/memfd:", prefix) == 0 &&
        begins_with_word(target.data() + prefix, phase_table_name))
      return ::openat(::dirfd(descriptors), link->d_name, O_RDWR | O_CLOEXEC);
  }
  return -1;
}

}  // namespace

std::optional<std::int64_t> PhaseTable::rest_of_tree_for(pid_t pid) const {
  for (const RestOfTree& slot : rest_of_tree) {
    if (slot.pid == pid) return slot.bytes.load();
    if (slot.pid == 0) break;
  }
  return std::nullopt;
}

void PhaseTable::raise_peaks(Gauge gauge, std::int64_t bytes, std::int64_t began_by_ns,
                             pid_t or_pid) {
  for (Entry& entry : used_entries()) {
    const std::int64_t start = entry.start.load(std::memory_order_acquire);
    if (start != 0 && (start <= began_by_ns || entry.pid == or_pid))
      raise_to(entry.peak[gauge], bytes);
  }
}

void PhaseTable::finish_entry(Entry& entry, const Span& span) {
  Node& node = nodes[span.node % nodes.size()];
  node.nanoseconds += span.end - span.start;
  for (std::size_t gauge = 0; gauge < gauge_count; ++gauge) {
    const std::int64_t noise = gauge == host ? 1 << 20 : 0;
    const std::int64_t peak = entry.peak[gauge];
    raise_to(node.levels[gauge].peak, peak);
    raise_to(node.levels[gauge].growth, peak - entry.at_start[gauge]);
    if (peak > entry.at_start[gauge] + noise) raise_to(node.levels[gauge].risen_to, peak);
  }
  ++node.count;
  ++entry.generation;  // An even generation marks the entry as free.
}

void PhaseTable::retire(Tracer& tracer) {
  for (const Gauge gauge : {pooled, traced}) level[gauge] -= tracer.bytes[gauge].exchange(0);
  tracer.pid = 0;
}

void create_phase_table() {
  // It stays open, so that descendants can find it in /proc.
  const int file = ::memfd_create(phase_table_name, MFD_CLOEXEC);
  if (file >= 0 && ::ftruncate(file, sizeof(PhaseTable)) != 0) ::close(file);
}

PhaseTable* map_phase_table_of(pid_t keeper) {
  DIR* descriptors = ::opendir(path_of(keeper, "fd").data());
  if (!descriptors) return nullptr;
  const int file = open_table_among(descriptors);
  ::closedir(descriptors);
  if (file < 0) return nullptr;
  struct stat status {};
  void* start =
      ::fstat(file, &status) == 0 && status.st_size == sizeof(PhaseTable)
          ? ::mmap(nullptr, sizeof(PhaseTable), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
          : MAP_FAILED;
  ::close(file);
  return start == MAP_FAILED ? nullptr : static_cast<PhaseTable*>(start);
}

void unmap_phase_table(PhaseTable* table) { ::munmap(table, sizeof(PhaseTable)); }

PhaseTable* map_nearest_phase_table() {
  for (pid_t pid = own_pid(); pid > 0;) {
    const ProcText status(path_of(pid, "status").data());
    if (begins_with_word(status.after("Name:"), keeper_name)) return map_phase_table_of(pid);
    pid = static_cast<pid_t>(status.number_after("\nPPid:"));
  }
  return nullptr;
}

pid_t own_pid() {
  std::array<char, 16> number{};
  if (::readlink("/proc/self", number.data(), number.size() - 1) <= 0) return 0;
  return static_cast<pid_t>(std::strtol(number.data(), nullptr, 10));
}

}  // namespace hiwater::phases
