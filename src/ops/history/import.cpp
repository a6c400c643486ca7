#include "ops/history/import.hpp"

#include <utility>

#include "history/index/upkeep.hpp"

namespace hiwater {

ImportAnswer import_results(const ImportOptions& options, const Feedback& feedback) {
  Provenance provenance;
  RecordSpool records;
  const FilesRead read = load_each(
      options.input, [&](Record record) { records.add(provenance.complete(std::move(record))); },
      feedback);
  if (const auto complaint = provenance.complaint()) feedback.warn(*complaint);
  Store store = Store::open(options.database, Store::IfAbsent::create);
  const int added = store.add(records);
  const int already_stored = std::exchange(records, {}).size() - added;
  try_to_update_index(store);
  return {added, already_stored, read, store.name()};
}

}  // namespace hiwater
