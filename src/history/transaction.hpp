#pragma once

// Retries, transactions and small SQL helpers on top of `Database`.

#include <fmt/ranges.h>

#include <cstdint>

#include "base/text/text.hpp"
#include "history/database.hpp"

namespace hiwater {

/// Retries after a lost connection. `request` must be idempotent, as it may have taken effect.
template <class Request>
auto with_retries(Request request) {
  constexpr int max_attempts = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      return request();
    } catch (const ConnectionLost&) {
      if (attempt == max_attempts) throw;
    }
  }
}

/// Runs `work` in a write transaction. `work` runs again from the start if the connection drops.
template <class Work>
void in_transaction(Database& database, Work work) {
  with_retries([&] {
    database.begin_write_transaction();
    try {
      work();
      database.execute("COMMIT");
    } catch (const ConnectionLost&) {
      throw;
    } catch (...) {
      try {
        database.execute("ROLLBACK");
      } catch (const Error&) {  // The database has rolled back by itself.
      }
      throw;
    }
  });
}

/// Runs a read-only query, with retries. Not for use inside a transaction.
inline void query(Database& database, const std::string& sql,
                  const std::function<void(const Database::Row&)>& each_row) {
  with_retries([&] { database.execute(sql, {}, each_row); });
}

inline std::int64_t integer_cell(std::string_view cell) {
  return to_number<std::int64_t>(cell).value_or(0);
}

/// Formats "1,2,3" for an IN (…) clause. Only numbers and digests are ever spliced into SQL text.
template <class Numbers>
std::string sql_list(const Numbers& numbers) {
  return fmt::format("{}", fmt::join(numbers, ","));
}

}  // namespace hiwater
