#include "ops/history/import.hpp"

#include <utility>

#include "history/index/upkeep.hpp"

namespace hiwater {

ImportAnswer import_results(const ImportOptions& options, const Feedback& feedback) {
  Provenance provenance;
  RecordSpool records;
  const FilesRead read = load_each(
      options.input,
      [&](Record record) { records.add(provenance.prepare_for_store(std::move(record))); },
      feedback);
  if (const auto git_warning = provenance.git_warning()) feedback.warn(*git_warning);
  Store store = Store::open(options.database, Store::IfAbsent::create);
  const int added = store.add(records);
  const int already_stored = records.size() - added;
  records = {};  // Frees the spool's memory and temporary file before indexing.
  try_to_update_index(store);
  return {added, already_stored, read, store.name()};
}

}  // namespace hiwater
