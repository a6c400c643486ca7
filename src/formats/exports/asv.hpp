#pragma once

// Exports records to a results folder of airspeed velocity (ASV), or of RAPIDS's asvdb library.

#include <string>
#include <vector>

#include "formats/asv/naming.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Project settings, mostly for asv.conf.json.
struct AsvProject {
  std::string name;
  std::string repository;  ///< What asv clones: a path or a URL.
  std::string remote;
  std::vector<std::string> branches;
  /// Machine facts given explicitly by a caller that replaces an asvdb-based tool. The keys are
  /// asvdb's: machine, os, cuda, python, gpu, ram and gpuRam.
  Params stated;
};

struct AsvExport {
  int files = 0;
  int without_commit = 0;  ///< Records that were left out, since ASV keys everything by commit.
};

/// Merges records, oldest first, into an ASV folder of format 2, under asvdb's lock.
AsvExport export_to_asv(const std::vector<Record>& records, const std::string& folder,
                        const AsvProject& project, AsvNames names = AsvNames::by_metric);

}  // namespace hiwater
