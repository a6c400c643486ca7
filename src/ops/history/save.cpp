#include "ops/history/save.hpp"

#include "history/index/upkeep.hpp"
#include "history/provenance.hpp"

namespace hiwater {

void prepare_history(const HistoryLocation& database) {
  Store::open(database, Store::IfAbsent::create).require_writable();
}

void save_record(const Record& record, const HistoryLocation& database) {
  Store store = Store::open(database, Store::IfAbsent::create);
  store.add(record);
  try_to_update_index(store);
}

int save_records(std::vector<Record> records, const HistoryLocation& database) {
  Provenance provenance;
  RecordSpool ready;
  for (Record& record : records) {
    provenance.apply_overrides(record);
    ready.add(provenance.prepare_for_store(std::move(record)));
  }
  Store store = Store::open(database, Store::IfAbsent::create);
  const int added = store.add(ready);
  try_to_update_index(store);
  return added;
}

}  // namespace hiwater
