#include "ops/history/load.hpp"

#include "formats/read_paths.hpp"

namespace hiwater {

FilesRead load_each(const LoadOptions& options, const std::function<void(Record)>& take,
                    const Feedback& feedback) {
  if (options.paths.empty())
    throw Error("no file to read", "give files, folders, or - for standard input");
  Provenance provenance(options.overrides);
  const FoundRecords found = read_paths(options.paths, options.columns, [&](Record record) {
    provenance.apply_overrides(record);
    take(std::move(record));
  });
  for (const std::string& warning : found.warnings) feedback.warn(warning);
  return {found.files, found.passed_over};
}

std::vector<Record> load_records(const std::vector<std::string>& paths, const Feedback& feedback,
                                 const std::string& columns) {
  FoundRecords found = read_paths(paths, columns);
  for (const std::string& warning : found.warnings) feedback.warn(warning);
  return std::move(found.records);
}

}  // namespace hiwater
