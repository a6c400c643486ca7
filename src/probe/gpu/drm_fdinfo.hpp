#pragma once

// Parses the kernel's DRM client usage statistics, which appear in /proc/PID/fdinfo.

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/units.hpp"

namespace hiwater {

struct DrmEngine {
  std::optional<double> busy_nanoseconds;
  std::optional<double> busy_cycles;
  std::optional<double> total_cycles;
  double capacity = 1;
};

/// One open DRM file, which several descriptors and processes may share.
struct DrmClient {
  pid_t pid = 0;
  std::string pci_address;
  std::string id;
  std::map<std::string, Bytes> resident;  ///< By memory region, such as "vram".
  std::map<std::string, DrmEngine> engines;
};

/// Empty if the text is not the fdinfo of a DRM descriptor.
std::optional<DrmClient> parse_fdinfo(std::string_view text);

/// Turns the clients' busy counters into the utilisation of the device's busiest engine.
class EngineLoad {
 public:
  /// Empty on the first call, unless there are no clients. `seconds` is the time of the reading.
  std::optional<double> percent_since_last(double seconds, const std::vector<DrmClient>& clients);

 private:
  std::optional<double> seconds_;
  std::optional<double> percent_;
  std::map<std::pair<std::string, std::string>, DrmEngine> counters_;  // By client and engine.
};

}  // namespace hiwater
