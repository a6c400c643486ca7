#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

struct MissingVendor {
  std::string vendor;
  Unavailable why;
};

/// Every vendor's devices together.
struct GpuSurvey : VendorGpus {
  std::vector<MissingVendor> missing;
};

GpuSurvey survey_gpus(const GpuPaths& paths = {});

/// The devices to measure, or one line that says why there are none. `choice` is
/// empty for the visible ones, "all", "none", or a list of indices, UUIDs or their
/// prefixes, PCI addresses, vendors and "vendor:index". An unknown entry throws.
Reading<Gpus> choose_gpus(const GpuSurvey& survey, std::string_view choice);

}  // namespace hiwater
