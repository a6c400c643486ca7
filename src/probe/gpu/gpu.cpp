#include "probe/gpu/gpu.hpp"

#include <algorithm>

namespace hiwater {

void merge_process(std::vector<GpuProcess>& all, const GpuProcess& process) {
  const auto same =
      std::find_if(all.begin(), all.end(), [&](auto& p) { return p.pid == process.pid; });
  if (same == all.end()) {
    all.push_back(process);
  } else if (process.bytes && (!same->bytes || same->bytes.value() < process.bytes.value())) {
    same->bytes = process.bytes;
  }
}

}  // namespace hiwater
