#pragma once

// Keeps the index in sync with the records. The index holds only derived data, so it catches up
// after an import or a `forget`, in transactions of its own.

#include "history/store.hpp"

namespace hiwater {

/// Creates the index's tables in `tables` if they are missing, and syncs them with the store's
/// records. Commits in batches, so the process may safely be killed at any point.
void update_index(Store& store, Database& tables);

/// `update_index` in the store's own database. Returns false on failure, which harms no record.
bool try_to_update_index(Store& store);

}  // namespace hiwater
