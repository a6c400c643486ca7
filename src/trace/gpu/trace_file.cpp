#include "trace/gpu/trace_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/if_known.hpp"
#include "base/system/environment.hpp"
#include "base/text/text.hpp"
#include "trace/folder.hpp"
#include "trace/gpu/device_numbers.hpp"

namespace hiwater {
namespace {

struct Damaged {};

template <class Entry>
Entry entry_in(std::string_view bytes, std::size_t offset) {
  if (offset + sizeof(Entry) > bytes.size()) throw Damaged{};
  Entry entry;
  std::memcpy(&entry, bytes.data() + offset, sizeof entry);
  return entry;
}

std::string dropped_folder_in(const std::string& folder) {
  return fmt::format("{}/{}", folder, trace::dropped_prefix);
}

std::optional<std::string> dropped_reason(const std::string& folder) {
  const std::vector<std::string> markers = list_folder(dropped_folder_in(folder));
  if (markers.empty()) return std::nullopt;
  return describe_trace_file_error(to_number<int>(markers[0]).value_or(0));
}

void read_stacks(std::string_view bytes, const Descriptor& file, DeviceNumbers& devices,
                 Trace& found) {
  const auto header = entry_in<trace::Header>(bytes, 0);
  // A damaged list may have a cycle, so stop after as many entries as the file can hold.
  std::size_t entries_left = bytes.size() / sizeof(trace::StackEntry);
  for (trace::Offset offset = header.stacks; offset != 0;) {
    const auto entry = entry_in<trace::StackEntry>(bytes, offset);
    const auto process = entry_in<trace::ProcessEntry>(bytes, entry.process);
    if (entries_left-- == 0 || std::size_t(entry.key.api) >= trace::api_names.size() ||
        entry.key.tier >= trace::tier_count || std::size_t(entry.key.pool) >= trace::pool_count ||
        entry.floors.shift >= 64)
      throw Damaged{};
    TracedStack stack{.key = entry.key,
                      .history = entry,
                      .pool_settings = process.pool_settings,
                      .process_cpu_nanoseconds = process.cpu_nanoseconds,
                      .final_cpu_nanoseconds = process.final_cpu_nanoseconds};
    stack.key.device = devices.translate(entry.key.device, process.visible_devices);
    for (std::size_t moment = 0; moment < trace::snapshot_kind_count; ++moment) {
      const std::uint64_t number = header.snapshot_serials[moment];
      if (number == 0 || (process.retired && process.final_serials[moment] != number)) continue;
      stack.at[moment] =
          entry.saved[moment].number == number ? entry.saved[moment].amount : entry.live;
    }
    if (entry.allocations > 0) stack.history.floors.record_level(entry.live.bytes, process.tick);
    const bool is_api_tier = entry.key.tier == trace::api_tier;
    if (is_api_tier && entry.live.count > 0 &&
        trace::is_running(file.number(), entry.process, process.liveness)) {
      found.still_running = true;
    } else if (is_api_tier) {
      stack.owned = entry.owned;
      stack.repeats = std::min(entry.max_owned_per_creator, entry.owned.count);
      stack.unfreed = {entry.live.bytes - entry.owned.bytes, entry.live.count - entry.owned.count};
    }
    found.stacks.push_back(stack);
    offset = entry.next;
  }
}

void remove_trace(const std::string& folder) {
  const std::string markers = dropped_folder_in(folder);
  for (const std::string& name : list_folder(markers))
    std::remove(fmt::format("{}/{}", markers, name).c_str());
  ::rmdir(markers.c_str());
  ::unlink(fmt::format("{}/{}", folder, trace::file_name).c_str());
}

}  // namespace

void create_trace(const std::string& folder, const std::string& cupti_paths,
                  const std::string& user_injection_path) {
  const auto header = std::make_unique<trace::Header>();
  pthread_mutexattr_t attributes;
  ::pthread_mutexattr_init(&attributes);
  ::pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  ::pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  ::pthread_mutex_init(&header->mutex, &attributes);
  header->used = sizeof(trace::Header);
  header->reserved = trace::growth_bytes;
  cupti_paths.copy(header->cupti_paths.data(), header->cupti_paths.size() - 1);
  header->is_cupti_chosen = !environment_variable("HIWATER_CUPTI").value_or("").empty();
  user_injection_path.copy(header->user_injection_path.data(),
                           header->user_injection_path.size() - 1);

  std::string bytes(trace::growth_bytes, '\0');
  std::memcpy(bytes.data(), header.get(), sizeof(trace::Header));
  remove_trace(folder);
  const std::string path = fmt::format("{}/{}", folder, trace::file_name);
  write_file(path, bytes);
  // The trace names files that hiwater parses, so other users may only create "dropped" markers.
  ::chmod(path.c_str(), 0600);
  ::mkdir(dropped_folder_in(folder).c_str(), 0700);
  ::chmod(dropped_folder_in(folder).c_str(), 01733);
}

Trace read_trace(const std::string& folder, const std::vector<DeviceResult>& watched_devices) {
  const std::string path = fmt::format("{}/{}", folder, trace::file_name);
  Trace found{.dropped = dropped_reason(folder)};
  try {
    const std::string bytes = if_known(read_file(path, trace::max_trace_bytes)).value_or("");
    const auto header = entry_in<trace::Header>(bytes, 0);
    for (std::size_t api = 0; api < trace::api_names.size(); ++api) {
      if (header.attached[api]) found.attached.emplace_back(trace::api_names[api]);
    }
    for (std::size_t caveat = 0; caveat < trace::caveat_texts.size(); ++caveat) {
      if (header.caveats[caveat]) found.caveats.emplace_back(trace::caveat_texts[caveat]);
    }
    found.tracer_error.assign(header.error_message.data(),
                              ::strnlen(header.error_message.data(), header.error_message.size()));
    if (header.has_sandboxed_caller)
      found.dropped = "a process that uses a GPU has a seccomp filter, and so was not instrumented";
    found.has_missed_releases = header.caveats[std::size_t(trace::Caveat::yielded_to_profiler)];
    if (found.has_missed_releases)
      found.tracer_error = trace::caveat_texts[std::size_t(trace::Caveat::yielded_to_profiler)];
    found.peaks = header.peak_bytes;
    trace::VisibleDevices of_command{};
    of_command.read_environment();
    DeviceNumbers devices(of_command, header.attached[std::size_t(trace::Api::hip)],
                          watched_devices);
    for (const trace::SnapshotKind moment : {trace::api_failure, trace::block_failure}) {
      if (header.snapshot_serials[moment] == 0) continue;
      trace::FailedAllocation request = header.failures.at(moment - trace::api_failure);
      const auto process = entry_in<trace::ProcessEntry>(bytes, request.process);
      request.device = devices.translate(request.device, process.visible_devices);
      found.failures.push_back(
          {request, moment, process.liveness.pid, process.tick > request.tick});
    }
    found.has_unseen_cupy_thread = header.caveats[std::size_t(trace::Caveat::cupy_thread_unseen)];
    found.has_unsized = header.caveats[std::size_t(trace::Caveat::graph_allocates)] ||
                        header.caveats[std::size_t(trace::Caveat::has_arrays)];
    found.keeps_unsized = header.unfreed_unsized > 0;
    read_stacks(bytes, Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC)), devices, found);
  } catch (const Damaged&) {
    found.dropped = "the program damaged the trace";
  }
  return found;
}

}  // namespace hiwater
