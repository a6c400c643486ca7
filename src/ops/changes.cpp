#include "ops/changes.hpp"

#include "history/base_branch.hpp"
#include "history/order.hpp"
#include "history/series.hpp"

namespace hiwater {

ChangesAnswer list_changes(const ChangesOptions& options) {
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  const Repository repository;
  const auto history = std::make_shared<const History>(history_of(
      store, runs_of_branch(runs_in_order(store, repository), options.branch, repository)));
  // All are judged, since the rest of the suite tells what the machine did.
  std::vector<Change> changes = find_changes(*history, options.threshold);
  std::erase_if(changes, [&](const Change& change) {
    return !change.series->subject.matches(options.pattern);
  });
  return {history, std::move(changes)};
}

}  // namespace hiwater
