#include "probe/host/process.hpp"

#include <fmt/format.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text/text.hpp"
#include "probe/host/proc_view.hpp"

namespace hiwater {

std::optional<Bytes> size_field(std::string_view text, std::string_view key) {
  const auto field = value_of(text, key);
  const auto count = field ? to_number<Bytes>(field->substr(0, field->find(' '))) : std::nullopt;
  return count ? std::optional(*count * kib) : std::nullopt;
}

std::optional<ProcessState> parse_stat(std::string_view text) {
  // The name may itself hold spaces and brackets.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(") ");
  if (close == std::string_view::npos || open > close) return std::nullopt;

  std::string_view rest = text.substr(close + 2);
  const bool zombie = rest.starts_with('Z') || rest.starts_with('X');
  std::array<std::int64_t, 34> field{};  // Numbered as in proc(5).
  for (std::size_t i = 4; i < field.size(); ++i) {
    const std::size_t space = rest.find(' ');
    if (space == std::string_view::npos && i <= 24) return std::nullopt;
    if (space == std::string_view::npos) break;
    rest.remove_prefix(space + 1);
    std::from_chars(rest.data(), rest.data() + rest.size(), field[i]);
  }
  constexpr std::int64_t pf_forknoexec = 0x40;
  static const auto ticks_per_second = static_cast<double>(::sysconf(_SC_CLK_TCK));
  return ProcessState{
      .name = std::string(text.substr(open + 1, close - open - 1)),
      .parent = static_cast<pid_t>(field[4]),
      .ended = zombie && field[20] <= 1,
      .forked_without_exec = (field[9] & pf_forknoexec) != 0,

      .faults = field[10] + field[12],
      .reaped_child_faults = field[11] + field[13],
      .approximate_rss_pages = field[24],
      .stack_address = field[28],
      .cpu_seconds =
          static_cast<double>(field[14] + field[15] + field[16] + field[17]) / ticks_per_second,
      .seconds_from_boot_to_start = static_cast<double>(field[22] + 1) / ticks_per_second,
      .ignores_sigchld = (field[33] >> (SIGCHLD - 1) & 1) != 0};
}

std::optional<ProcessMemory> parse_status(std::string_view text) {
  text.remove_prefix(std::min(text.find("\nVm"), text.size()));
  const auto total = size_field(text, "VmRSS:");
  if (!total) return std::nullopt;
  // Sandboxed kernels give only the total.
  const Bytes file = size_field(text, "RssFile:").value_or(0);
  const Bytes shared = size_field(text, "RssShmem:").value_or(0);
  return ProcessMemory{
      .resident = {.anonymous = *total - file - shared, .file = file, .shared = shared},
      .high_water = std::max(*total, size_field(text, "VmHWM:").value_or(*total)),
      .code = size_field(text, "VmExe:").value_or(0) + size_field(text, "VmLib:").value_or(0),
      .swapped_or_huge =
          size_field(text, "VmSwap:").value_or(0) + size_field(text, "HugetlbPages:").value_or(0)};
}

std::optional<AnonymousShare> parse_smaps_rollup(std::string_view text) {
  const auto size = [&](const char* key) { return size_field(text, key).value_or(0); };
  if (!size_field(text, "Pss:")) return std::nullopt;
  const Bytes resident = size("Anonymous:");
  // Before Linux 5.3 there is no Pss_Anon. Other resident pages are then assumed to be unshared.
  const Bytes non_anonymous_pss =
      size("Pss:") - size_field(text, "Pss_Anon:")
                         .value_or(std::max<Bytes>(size("Pss:") - (size("Rss:") - resident), 0));
  const Bytes proportional = size("Pss:") - non_anonymous_pss;
  const Bytes exclusive = size("Private_Clean:") + size("Private_Dirty:") - non_anonymous_pss;
  return AnonymousShare{proportional, std::clamp<Bytes>(exclusive, 0, proportional), resident};
}

Process::Process(pid_t pid)
    : pid_(pid),
      stat_(fmt::format("/proc/{}/stat", pid)),
      status_(fmt::format("/proc/{}/status", pid)) {}

std::optional<ProcessState> Process::state() {
  const auto text = stat_.read();
  return text ? parse_stat(*text) : std::nullopt;
}

std::optional<ProcessMemory> Process::memory() {
  const auto text = status_.read();
  if (!text) return std::nullopt;
  if (const auto found = parse_status(*text)) return found;
  // A main thread that has ended shows no memory, though other threads may still hold it.
  for (const int thread : list_numbered(fmt::format("/proc/{}/task", pid_))) {
    const auto status = read_file(fmt::format("/proc/{}/task/{}/status", pid_, thread));
    if (const auto found = status ? parse_status(status.value()) : std::nullopt) return found;
  }
  return std::nullopt;
}

std::optional<AnonymousShare> Process::anonymous_share() const {
  const auto text = read_file(fmt::format("/proc/{}/smaps_rollup", pid_));
  return text ? parse_smaps_rollup(text.value()) : std::nullopt;
}

Bytes Process::bytes_written() const {
  const auto text = read_file(fmt::format("/proc/{}/io", pid_));
  return text ? to_number<Bytes>(value_of(text.value(), "wchar:").value_or("")).value_or(0) : 0;
}

bool Process::shares_address_space_with(Process& other) {
  static const bool same_pid_namespace = own_pid_in_proc() == ::getpid();
  const long order = same_pid_namespace ? ::syscall(SYS_kcmp, pid_, other.pid_, KCMP_VM, 0, 0) : -1;
  if (order >= 0) return order == 0;
  // Containers may forbid kcmp. Equal sizes then imply a vfork, because a true fork starts without
  // its parent's file pages.
  const auto own = memory();
  return own && own == other.memory();
}

}  // namespace hiwater
