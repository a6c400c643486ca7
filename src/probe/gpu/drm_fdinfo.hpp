#pragma once

#include <sys/types.h>

#include <cstdint>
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

/// One opening of a GPU, however many descriptors and processes share it.
struct DrmClient {
  pid_t pid = 0;
  std::string pci_address;
  std::string id;
  std::map<std::string, Bytes> resident;  ///< By region.
  std::map<std::string, DrmEngine> engines;
};

/// Nothing if the text is not that of a GPU's descriptor.
std::optional<DrmClient> parse_fdinfo(std::string_view text);

/// Turns clients' counters into the share of time in which a device's busiest engine worked.
class EngineLoad {
 public:
  /// Nothing the first time, unless there are no clients.
  std::optional<double> percent_since_last(double seconds, const std::vector<DrmClient>& clients);

 private:
  std::optional<double> seconds_;
  std::optional<double> percent_;
  std::map<std::pair<std::string, std::string>, DrmEngine> counters_;  // By client and engine.
};

}  // namespace hiwater
