#pragma once

// The few calls of libpq that we make. It pulls in twenty libraries, so it is loaded on demand.

#include <type_traits>

#include "base/shared_library.hpp"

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

#define HIWATER_LIBPQ(member, name, ...) \
  std::add_pointer_t<__VA_ARGS__> member = library.find<__VA_ARGS__>({#name})
  HIWATER_LIBPQ(parse, PQconninfoParse, Setting*(const char*, char**));
  HIWATER_LIBPQ(free_settings, PQconninfoFree, void(Setting*));
  HIWATER_LIBPQ(connect, PQconnectdbParams,
                Connection*(const char* const*, const char* const*, int));
  HIWATER_LIBPQ(ping, PQpingParams, int(const char* const*, const char* const*, int));
  HIWATER_LIBPQ(finish, PQfinish, void(Connection*));
  HIWATER_LIBPQ(status, PQstatus, int(const Connection*));
  HIWATER_LIBPQ(message, PQerrorMessage, char*(const Connection*));
  HIWATER_LIBPQ(on_notice, PQsetNoticeProcessor,
                void*(Connection*, void (*)(void*, const char*), void*));
  HIWATER_LIBPQ(execute, PQexecParams,
                Answer*(Connection*, const char*, int, const unsigned*, const char* const*,
                        const int*, const int*, int));
  HIWATER_LIBPQ(answer_status, PQresultStatus, int(const Answer*));
  HIWATER_LIBPQ(rows, PQntuples, int(const Answer*));
  HIWATER_LIBPQ(columns, PQnfields, int(const Answer*));
  HIWATER_LIBPQ(value, PQgetvalue, char*(const Answer*, int, int));

  HIWATER_LIBPQ(clear, PQclear, void(Answer*));
#undef HIWATER_LIBPQ
};

}  // namespace hiwater
