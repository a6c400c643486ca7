#pragma once

// The libpq functions that hiwater calls. libpq pulls in twenty libraries, so it loads on demand.

#include <libpq-fe.h>

#include "base/system/shared_library.hpp"

namespace hiwater {

struct Libpq {
  SharedLibrary library_;

  HIWATER_BIND(parse, PQconninfoParse);
  HIWATER_BIND(free_settings, PQconninfoFree);
  HIWATER_BIND(connect, PQconnectdbParams);
  HIWATER_BIND(ping, PQpingParams);
  HIWATER_BIND(finish, PQfinish);
  HIWATER_BIND(status, PQstatus);
  HIWATER_BIND(message, PQerrorMessage);
  HIWATER_BIND(on_notice, PQsetNoticeProcessor);
  HIWATER_BIND(execute, PQexecParams);
  HIWATER_BIND(result_status, PQresultStatus);
  HIWATER_BIND(rows, PQntuples);
  HIWATER_BIND(columns, PQnfields);
  HIWATER_BIND(value, PQgetvalue);
  HIWATER_BIND(clear, PQclear);
};

}  // namespace hiwater
