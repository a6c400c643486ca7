#include "probe/host/proc_view.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// A process's pid in each nested namespace, starting from the namespace of /proc.
std::vector<pid_t> namespace_pids_of(pid_t in_proc) {
  const auto status = read_file(fmt::format("/proc/{}/status", in_proc));
  const auto line = status ? value_of(status.value(), "NSpid:") : std::nullopt;
  std::vector<pid_t> pids;
  for (const std::string_view word : words(line.value_or("")))
    pids.push_back(to_number<pid_t>(word).value_or(0));
  return pids;
}

}  // namespace

pid_t own_pid_in_proc() { return to_number<pid_t>(read_link("/proc/self")).value_or(0); }

std::optional<pid_t> pid_for_signals(pid_t in_proc) {
  const pid_t self = own_pid_in_proc();
  if (self == ::getpid()) return in_proc;
  const std::size_t depth = namespace_pids_of(self).size();
  const std::vector<pid_t> pids = namespace_pids_of(in_proc);
  if (depth == 0 || pids.size() < depth || pids[depth - 1] <= 0) return std::nullopt;
  return pids[depth - 1];
}

ProcQuality proc_quality() {
  static const ProcQuality quality = [] {
    const auto status = read_file("/proc/self/status");
    if (!status) return ProcQuality::absent;
    return value_of(status.value(), "VmHWM:") ? ProcQuality::whole : ProcQuality::sizes_only;
  }();
  return quality;
}

}  // namespace hiwater
