#include "ops/history/prune.hpp"

#include <limits>

#include "history/order.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

void drop_details(Result& result) {
  result.timelines.clear();
  result.allocations.reset();  // An empty list would say that nothing leaked.
  result.why = {};
  result.phase_timeline.reset();
  for (DeviceResult& device : result.devices) device.timeline.clear();
  for (Result& phase : result.phases) drop_details(phase);
}

RecordText pruned(const RecordText& stored, const std::string& place) {
  Record record = read_whole_record(json::Document(to_json_line(stored, place), place).root());
  for (Result& result : record.results) drop_details(result);
  RecordText text = serialise_record(record);
  add_unknown_fields(text, record);
  // The id stays that of the unpruned record. An origin that equals the id is recomputed, so that
  // it matches what an export of the pruned record contains.
  if (stored.origin != stored.id) text.origin = stored.origin;
  text.id = stored.id;
  text.position = stored.position;
  return text;
}

}  // namespace

PruneAnswer prune_history(const PruneOptions& options) {
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  store.require_writable();
  Index index(store);
  const Repository repository;
  std::vector<StoredRun> runs = runs_in_order(index, repository);
  runs.resize(count_before(runs, options.before, repository));
  PruneAnswer answer;
  index.read_detailed_texts(
      runs, std::numeric_limits<std::size_t>::max(), [&](const std::vector<RecordText>& texts) {
        std::vector<RecordText> smaller;
        for (const RecordText& stored : texts) {
          store.try_read_record(stored.id, [&](const std::string& place) {
            RecordText text = pruned(stored, place);
            if (text.results.size() >= stored.results.size()) return;
            answer.bytes += std::ssize(stored.results) - std::ssize(text.results);
            smaller.push_back(std::move(text));
          });
        }
        store.replace(smaller);
        answer.runs += smaller.size();
      });
  if (answer.runs > 0) store.database().reclaim_space();
  return answer;
}

}  // namespace hiwater
