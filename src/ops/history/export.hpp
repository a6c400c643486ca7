#pragma once

#include <optional>
#include <string>

#include "formats/exports/asv.hpp"
#include "ops/feedback.hpp"
#include "ops/history/location.hpp"

namespace hiwater {

struct ExportOptions {
  std::optional<std::string> json_path;
  std::optional<std::string> csv_path;
  std::optional<std::string> asv_folder;
  HistoryLocation database;
};

struct ExportAnswer {
  bool is_complete = true;  ///< False if a damaged record was left out.
  std::optional<AsvExport> asv;
};

ExportAnswer export_history(const ExportOptions& options, const Feedback& feedback);

/// Adds a record whose results already have ASV benchmark names. asv will clone `remote`, or the
/// local repository if `remote` is empty. For `stated`, see `AsvProject`.
void add_to_asv(const Record& record, const std::string& folder, const std::string& project,
                const std::string& remote, const std::string& branch, const Params& stated);

}  // namespace hiwater
