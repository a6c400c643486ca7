#pragma once

#include <cstdint>

#include "base/text/text.hpp"
#include "history/database.hpp"

namespace hiwater {

/// Every request may be made twice to no other effect, so one that a lost connection left in doubt
/// is simply made again.
template <class Request>
auto persistently(Request request) {
  constexpr int most_attempts = 5;
  for (int attempt = 1;; ++attempt) {
    try {
      return request();
    } catch (const ConnectionLost&) {
      if (attempt == most_attempts) throw;
    }
  }
}

/// All of the work or none. It may be started again.
template <class Work>
void in_transaction(Database& database, Work work) {
  persistently([&] {
    database.begin_writing();
    try {
      work();
      database.execute("COMMIT");
    } catch (const ConnectionLost&) {
      throw;
    } catch (const Error&) {
      try {
        database.execute("ROLLBACK");
      } catch (const Error&) {  // The database has rolled back by itself.
      }
      throw;
    }
  });
}

/// Outside a transaction.
inline void query(Database& database, const std::string& sql,
                  const std::function<void(const Database::Row&)>& each_row) {
  persistently([&] { database.execute(sql, {}, each_row); });
}

inline std::int64_t whole_number_in(std::string_view cell) {
  return to_number<std::int64_t>(cell).value_or(0);
}

/// "1,2,3", for IN (…). Only numbers and digests are ever written into a statement.
template <class Numbers>
std::string sql_list(const Numbers& numbers) {
  std::string list;
  for (const std::int64_t number : numbers)
    list += (list.empty() ? "" : ",") + std::to_string(number);
  return list;
}

}  // namespace hiwater
