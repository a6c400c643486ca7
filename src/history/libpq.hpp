#pragma once

// The libpq functions that hiwater calls. libpq pulls in twenty libraries, so it loads on demand.

#include "base/system/shared_library.hpp"

namespace hiwater {

struct Libpq {
  struct Connection;
  struct QueryResult;
  struct ConninfoOption {
    char* keyword;
    char* variable;
    char* compiled;
    char* value;
    char* label;
    char* display;
    int display_size;
  };

  static constexpr int connection_ok = 0;
  static constexpr int command_ok = 1;
  static constexpr int tuples_ok = 2;
  static constexpr int ping_ok = 0;
  static constexpr int ping_rejected = 1;
  static constexpr unsigned text_type_oid = 25;

  SharedLibrary library;

  LibraryFunction<ConninfoOption*(const char*, char**)> parse{library, {"PQconninfoParse"}};
  LibraryFunction<void(ConninfoOption*)> free_settings{library, {"PQconninfoFree"}};
  LibraryFunction<Connection*(const char* const*, const char* const*, int)> connect{
      library, {"PQconnectdbParams"}};
  LibraryFunction<int(const char* const*, const char* const*, int)> ping{library, {"PQpingParams"}};
  LibraryFunction<void(Connection*)> finish{library, {"PQfinish"}};
  LibraryFunction<int(const Connection*)> status{library, {"PQstatus"}};
  LibraryFunction<char*(const Connection*)> message{library, {"PQerrorMessage"}};
  LibraryFunction<void*(Connection*, void (*)(void*, const char*), void*)> on_notice{
      library, {"PQsetNoticeProcessor"}};
  LibraryFunction<QueryResult*(Connection*, const char*, int, const unsigned*, const char* const*,
                               const int*, const int*, int)>
      execute{library, {"PQexecParams"}};
  LibraryFunction<int(const QueryResult*)> result_status{library, {"PQresultStatus"}};
  LibraryFunction<int(const QueryResult*)> rows{library, {"PQntuples"}};
  LibraryFunction<int(const QueryResult*)> columns{library, {"PQnfields"}};
  LibraryFunction<char*(const QueryResult*, int, int)> value{library, {"PQgetvalue"}};

  LibraryFunction<void(QueryResult*)> clear{library, {"PQclear"}};
};

}  // namespace hiwater
