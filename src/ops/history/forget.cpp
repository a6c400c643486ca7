#include "ops/history/forget.hpp"

#include <fmt/format.h>

#include "base/text/vocabulary.hpp"
#include "history/index/upkeep.hpp"
#include "history/order.hpp"

namespace hiwater {

std::size_t forget_runs(const ForgetOptions& options) {
  if (options.ids.empty() && options.commits.empty())
    throw Error("nothing to forget", fmt::format("{} lists the ids", vocabulary().list_runs));
  Store store = Store::open(options.database, Store::IfAbsent::refuse);
  store.skip_damaged_records([](const Error&) {});
  const std::vector<StoredRun> all = store.runs();
  const Repository repository;
  std::vector<std::string> ids;
  const auto add = [&](const std::vector<StoredRun>& more) {
    for (const StoredRun& run : more) ids.push_back(run.id);
  };
  for (const std::string& id : options.ids) add(runs_with_id(all, id));
  for (const std::string& revision : options.commits)
    add(runs_of_commit(all, revision, repository));
  store.remove(ids);
  try_to_update_index(store);
  return ids.size();
}

}  // namespace hiwater
