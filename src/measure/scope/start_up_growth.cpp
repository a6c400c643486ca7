#include "measure/scope/start_up_growth.hpp"

#include <utility>

#include "probe/host/pagemap.hpp"
#include "probe/host/proc_view.hpp"
#include "probe/host/process.hpp"

namespace hiwater {
namespace {

Bytes own_anonymous_bytes() {
  return Process(own_pid_in_proc()).memory().value_or(ProcessMemory{}).resident.anonymous;
}

Bytes resident_library_bytes() {
  const Pagemap pagemap(own_pid_in_proc());
  Bytes bytes = 0;
  for (const Mapping& mapping : mappings_of(own_pid_in_proc())) {
    if (mapping.name.ends_with(".so") || mapping.name.find(".so.") != std::string::npos)
      bytes += pagemap.count(mapping.start, mapping.end - mapping.start).file;
  }
  return bytes;
}

}  // namespace

StartUpGrowth::StartUpGrowth() : known_library_bytes_(resident_library_bytes()) {}

void StartUpGrowth::begin_import() {
  imports_.push_back({monotonic_seconds() - start_seconds_, 0});
  anonymous_before_import_ = own_anonymous_bytes();
}

void StartUpGrowth::end_import() {
  const Bytes library_bytes = std::max(resident_library_bytes(), known_library_bytes_);
  imports_.back().bytes = std::max<Bytes>(own_anonymous_bytes() - anonymous_before_import_, 0) +
                          library_bytes - std::exchange(known_library_bytes_, library_bytes);
}

Bytes StartUpGrowth::share_of_peak(const std::vector<TimelinePoint>& timeline) const {
  // These were touched at some time after the last import.
  const Bytes library_bytes = std::max<Bytes>(resident_library_bytes() - known_library_bytes_, 0);
  const double libraries_from = imports_.empty() ? 0 : imports_.back().start_seconds;
  Bytes peak = 0;
  Bytes peak_without = 0;
  for (const TimelinePoint& point : timeline) {
    Bytes start_up = point.seconds >= libraries_from ? library_bytes : 0;
    for (const Import& one : imports_)
      start_up += one.start_seconds <= point.seconds ? one.bytes : 0;
    peak = std::max(peak, point.bytes);
    peak_without = std::max(peak_without, point.bytes - start_up);
  }
  return peak - peak_without;
}

}  // namespace hiwater
