// `Database` on a PostgreSQL server, through libpq. Reconnects after a dropped connection.

#include <fmt/format.h>
#include <libpq-fe.h>

#include <array>
#include <map>
#include <utility>

#include "base/system/clock.hpp"
#include "base/system/shared_library.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "history/database.hpp"

namespace hiwater {
namespace {

// A server that has never answered may be restarting, but a wrong address is more likely.
constexpr double first_connect_timeout_seconds = 5;
constexpr double reconnect_timeout_seconds = 30;
constexpr Oid text_type_oid = 25;  // TEXTOID, which only the server's headers define.

/// The libpq functions that hiwater calls. libpq pulls in twenty libraries, so it loads on demand.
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

/// Rebuilt from the parsed host, port and database, so that no password can be copied from `url`.
std::string address_without_secrets(const Libpq& libpq, const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(libpq.free_settings)> parsed(
      libpq.parse(url.c_str(), nullptr), libpq.free_settings);
  std::map<std::string, std::string> settings;
  for (const PQconninfoOption* setting = parsed.get(); setting && setting->keyword; ++setting) {
    if (setting->val) settings[setting->keyword] = setting->val;
  }
  const std::string& port = settings["port"];
  std::string name = fmt::format("postgresql://{}{}{}/{}", settings["host"],
                                 port.empty() ? "" : ":", port, settings["dbname"]);
  // An '@' or a non-numeric port means that part of a password was parsed as another field. Stop
  // here, because libpq's own error messages would print that field.
  if (!parsed || name.find('@') != std::string::npos ||
      port.find_first_not_of("0123456789,") != std::string::npos) {
    throw Error("the history's PostgreSQL address cannot be read",
                "write postgresql://USER@HOST:PORT/DATABASE; a password goes in PGPASSWORD, or "
                "percent-encoded after USER:");
  }
  return name;
}

/// libpq gives no SQLSTATE for a failed connection, so a full server is known by its message.
const char* remedy_for_refusal(std::string_view message) {
  for (const char* words : {"too many clients", "too many connections", "connection slots"}) {
    if (message.find(words) != std::string_view::npos)
      return "try again when fewer clients are connected, or raise the server's limit on "
             "connections";
  }
  return "check the user, the password and the database's name";
}

class Postgresql final : public Database {
 public:
  Postgresql(SharedLibrary library, std::string url)
      : libpq_{library}, url_(std::move(url)), name_(address_without_secrets(libpq_, url_)) {
    connect(first_connect_timeout_seconds);
  }

  const std::string& name() const override { return name_; }

  void execute(const std::string& sql, const std::vector<std::string_view>& values,
               const std::function<void(const Row&)>& each_row) override {
    const QueryResult result = send(sql, values, Binding::text);
    for (int index = 0; each_row && index < libpq_.rows(result.get()); ++index) {
      Row row;
      for (int column = 0; column < libpq_.columns(result.get()); ++column)
        row.emplace_back(libpq_.value(result.get(), index, column));
      each_row(row);
    }
  }

  void insert(std::string_view table, std::size_t columns,
              const std::vector<std::string>& cells) override {
    constexpr std::size_t max_rows = 4000;  // A statement has at most 65,535 parameters.
    for (std::size_t first = 0; first < cells.size(); first += max_rows * columns) {
      std::vector<std::string_view> values;
      std::string rows;
      for (std::size_t at = first; at < std::min(first + max_rows * columns, cells.size()); ++at) {
        values.emplace_back(cells[at]);
        rows += fmt::format("{}${}",
                            at == first         ? ""
                            : at % columns == 0 ? "),("
                                                : ",",
                            values.size());
      }
      send(fmt::format("INSERT INTO {} VALUES ({}) ON CONFLICT DO NOTHING", table, rows), values,
           Binding::inferred_type);
    }
  }

  bool has_table(const char* name) override {
    bool found = false;
    execute("SELECT 1 FROM pg_class WHERE relname = $1 AND pg_table_is_visible(oid)", {name},
            [&](const Row&) { found = true; });
    return found;
  }

  void begin_write_transaction() override {
    // READ COMMITTED lets a writer that waited for the lock see the previous writer's rows.
    execute("BEGIN ISOLATION LEVEL READ COMMITTED", {}, {});
    // The lock's key is arbitrary: "hiwr" in ASCII.
    execute("SELECT pg_advisory_xact_lock(1751742322)", {}, {});
  }

  void require_writable() override {
    // Inserts no rows, but fails without the INSERT privilege or on a read-only server.
    execute("INSERT INTO hiwater_records SELECT * FROM hiwater_records WHERE false", {}, {});
  }

  int schema_version() override {
    int version = 0;
    if (!has_table("hiwater_schema")) return version;
    execute("SELECT version FROM hiwater_schema", {},
            [&](const Row& row) { version = to_number<int>(row[0]).value_or(-1); });
    return version;
  }

  void set_schema_version(int version) override {
    execute("CREATE TABLE IF NOT EXISTS hiwater_schema (version INTEGER NOT NULL)", {}, {});
    execute("DELETE FROM hiwater_schema", {}, {});
    execute("INSERT INTO hiwater_schema VALUES (CAST($1 AS INTEGER))", {std::to_string(version)},
            {});
  }

 private:
  using QueryResult = std::unique_ptr<PGresult, decltype(Libpq::clear)>;

  std::string last_error() const {
    const std::string_view message = libpq_.message(connection_.get());
    return fmt::format("{}: {}", name_, trim(message.substr(0, message.find('\n'))));
  }

  void connect(double timeout_seconds) {
    // Settings in the address ("dbname") override the defaults listed before it.
    const std::array<const char*, 6> keys{"connect_timeout",           "keepalives_idle",
                                          "fallback_application_name", "dbname",
                                          "client_encoding",           nullptr};
    const std::array<const char*, 6> values{"10", "30", "hiwater", url_.c_str(), "UTF8", nullptr};
    const Stopwatch waited;
    for (bool was_up = false;; sleep_seconds(0.1)) {
      connection_.reset(libpq_.connect(keys.data(), values.data(), 1));
      if (libpq_.status(connection_.get()) == CONNECTION_OK) break;
      const std::string message = last_error();
      connection_.reset();
      if (message.find("certificate") != std::string::npos ||
          message.find("support SSL") != std::string::npos)
        throw Error(message,
                    "check sslmode, and give the server's root certificate as sslrootcert or "
                    "PGSSLROOTCERT");
      const PGPing state = libpq_.ping(keys.data(), values.data(), 1);
      // A server that rejects pings is starting or stopping, so it is worth a longer wait.
      if (state == PQPING_REJECT) timeout_seconds = reconnect_timeout_seconds;
      // One good ping may mean that the server has just come back. Two in a row, with both
      // connections failing, mean that it refuses this client.
      const bool is_refused = std::exchange(was_up, state == PQPING_OK) && was_up;
      if (is_refused) throw Error(message, remedy_for_refusal(message));
      if (waited.seconds() > timeout_seconds)
        throw Error(message, "nothing is half stored; when the server is back, repeat the command");
    }
    libpq_.on_notice(
        connection_.get(), [](void*, const char*) {}, nullptr);
  }

  /// `text` binds values as TEXT, with explicit lengths. `inferred_type` lets the server convert
  /// each value to its column's type, and needs null-terminated values.
  enum class Binding { text, inferred_type };

  QueryResult send(const std::string& sql, const std::vector<std::string_view>& values,
                   Binding kind) {
    if (!connection_) connect(reconnect_timeout_seconds);
    std::vector<const char*> pointers;
    std::vector<int> lengths;
    for (const std::string_view value : values) {
      if (value.size() > 1000 * mib)
        throw Error(fmt::format("{}: a record is over 1 GB", name_), "import it in parts");
      pointers.push_back(value.empty() ? "" : value.data());
      lengths.push_back(static_cast<int>(value.size()));
    }
    const std::vector<unsigned> types(values.size(), kind == Binding::text ? text_type_oid : 0);
    const std::vector<int> formats(values.size(), kind == Binding::text ? 1 : 0);
    QueryResult result(
        libpq_.execute(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                       types.data(), pointers.data(), lengths.data(), formats.data(), 0),
        libpq_.clear);
    const ExecStatusType status = libpq_.result_status(result.get());
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return result;
    const std::string message = last_error();
    if (libpq_.status(connection_.get()) == CONNECTION_OK)
      throw Error(message, "nothing was changed");
    connection_.reset();
    throw ConnectionLost(
        message, "nothing is half stored; repeat the command, which skips what is there already");
  }

  Libpq libpq_;
  std::string url_;
  std::string name_;
  std::unique_ptr<PGconn, decltype(Libpq::finish)> connection_{nullptr, libpq_.finish};
};

}  // namespace

std::unique_ptr<Database> open_postgresql(const std::string& url) {
  const auto library = SharedLibrary::open("libpq.so.5");
  if (!library)
    throw Error(library.why().detail, "install PostgreSQL's client library (libpq5 on Debian)");
  return std::make_unique<Postgresql>(library.value(), url);
}

}  // namespace hiwater
