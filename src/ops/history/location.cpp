#include "ops/history/location.hpp"

#include "base/files/write_file.hpp"
#include "history/store.hpp"

namespace hiwater {

bool is_a_history(const std::string& path, const HistoryLocation& location) {
  return is_same_file(path, Store::address_of(location)) || is_sqlite_history(path);
}

}  // namespace hiwater
