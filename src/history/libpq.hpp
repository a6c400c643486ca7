#pragma once

// The few calls of libpq that we make. It pulls in twenty libraries, so it is loaded on demand.

#include "base/system/shared_library.hpp"

namespace hiwater {

struct Libpq {
  struct Connection;
  struct Answer;
  struct Setting {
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
  static constexpr unsigned text_type = 25;

  SharedLibrary library;

  LibraryFunction<Setting*(const char*, char**)> parse{library, {"PQconninfoParse"}};
  LibraryFunction<void(Setting*)> free_settings{library, {"PQconninfoFree"}};
  LibraryFunction<Connection*(const char* const*, const char* const*, int)> connect{
      library, {"PQconnectdbParams"}};
  LibraryFunction<int(const char* const*, const char* const*, int)> ping{library, {"PQpingParams"}};
  LibraryFunction<void(Connection*)> finish{library, {"PQfinish"}};
  LibraryFunction<int(const Connection*)> status{library, {"PQstatus"}};
  LibraryFunction<char*(const Connection*)> message{library, {"PQerrorMessage"}};
  LibraryFunction<void*(Connection*, void (*)(void*, const char*), void*)> on_notice{
      library, {"PQsetNoticeProcessor"}};
  LibraryFunction<Answer*(Connection*, const char*, int, const unsigned*, const char* const*,
                          const int*, const int*, int)>
      execute{library, {"PQexecParams"}};
  LibraryFunction<int(const Answer*)> answer_status{library, {"PQresultStatus"}};
  LibraryFunction<int(const Answer*)> rows{library, {"PQntuples"}};
  LibraryFunction<int(const Answer*)> columns{library, {"PQnfields"}};
  LibraryFunction<char*(const Answer*, int, int)> value{library, {"PQgetvalue"}};

  LibraryFunction<void(Answer*)> clear{library, {"PQclear"}};
};

}  // namespace hiwater
