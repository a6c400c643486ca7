#pragma once

#include <optional>
#include <string>

#include "record/params.hpp"

namespace hiwater {

struct GbenchToAsvOptions {
  std::string input_folder;
  std::string project;  ///< The prefix of each benchmark's name.
  std::string asv_folder;
  std::optional<std::string> branch;
  std::optional<std::string> commit;
  Params requirements;
};

struct GbenchToAsvAnswer {
  std::size_t results = 0;
  std::size_t files = 0;
};

/// Adds Google Benchmark files to an ASV folder, under the names of RAPIDS's GBenchToASV.py.
GbenchToAsvAnswer gbench_to_asv(const GbenchToAsvOptions& options);

}  // namespace hiwater
