#include <fmt/format.h>

#include <array>
#include <map>
#include <utility>

#include "base/system/clock.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "history/database.hpp"
#include "history/libpq.hpp"

namespace hiwater {
namespace {

// A server that has never answered may be restarting, but is more likely a wrong address.
constexpr double first_patience_seconds = 5;
constexpr double later_patience_seconds = 30;

/// Made of what libpq finds in the address, and never of the address itself.
std::string address_without_secrets(const Libpq& libpq, const std::string& url) {
  const std::unique_ptr<Libpq::Setting, decltype(libpq.free_settings)> parsed(
      libpq.parse(url.c_str(), nullptr), libpq.free_settings);
  std::map<std::string, std::string> settings;
  for (const Libpq::Setting* setting = parsed.get(); setting && setting->keyword; ++setting) {
    if (setting->value) settings[setting->keyword] = setting->value;
  }
  const std::string& port = settings["port"];
  std::string name = fmt::format("postgresql://{}{}{}/{}", settings["host"],
                                 port.empty() ? "" : ":", port, settings["dbname"]);
  // Such a name would be part of a password, which libpq's own messages would then repeat.
  if (!parsed || name.find('@') != std::string::npos ||
      port.find_first_not_of("0123456789,") != std::string::npos) {
    throw Error("the history's PostgreSQL address cannot be read",
                "write postgresql://USER@HOST:PORT/DATABASE; a password goes in PGPASSWORD, or "
                "percent-encoded after USER:");
  }
  return name;
}

class Postgresql final : public Database {
 public:
  Postgresql(SharedLibrary library, std::string url)
      : libpq_{library}, url_(std::move(url)), name_(address_without_secrets(libpq_, url_)) {
    connect(first_patience_seconds);
  }

  const std::string& name() const override { return name_; }

  void execute(const std::string& sql, const std::vector<std::string_view>& values,
               const std::function<void(const Row&)>& each_row) override {
    if (!connection_) connect(later_patience_seconds);
    const Answer answer = send(sql, values, Values::text);
    for (int index = 0; each_row && index < libpq_.rows(answer.get()); ++index) {
      Row row;
      for (int column = 0; column < libpq_.columns(answer.get()); ++column)
        row.emplace_back(libpq_.value(answer.get(), index, column));
      each_row(row);
    }
  }

  void insert(std::string_view table, std::size_t columns,
              const std::vector<std::string>& cells) override {
    constexpr std::size_t most_rows = 4000;  // A statement may have 65,535 values.
    if (!connection_) connect(later_patience_seconds);
    for (std::size_t first = 0; first < cells.size(); first += most_rows * columns) {
      std::vector<std::string_view> values;
      std::string rows;
      for (std::size_t at = first; at < std::min(first + most_rows * columns, cells.size()); ++at) {
        values.emplace_back(cells[at]);
        rows += fmt::format("{}${}",
                            at == first         ? ""
                            : at % columns == 0 ? "),("
                                                : ",",
                            values.size());
      }
      send(fmt::format("INSERT INTO {} VALUES ({}) ON CONFLICT DO NOTHING", table, rows), values,
           Values::of_their_columns);
    }
  }

  bool has_table(const char* name) override {
    bool found = false;
    execute("SELECT 1 FROM pg_class WHERE relname = $1 AND pg_table_is_visible(oid)", {name},
            [&](const Row&) { found = true; });
    return found;
  }

  void begin_writing() override {
    // A writer that waited for the lock must see what the one before it stored.
    execute("BEGIN ISOLATION LEVEL READ COMMITTED", {}, {});
    execute("SELECT pg_advisory_xact_lock(1751742322)", {}, {});  // "hiwr"
  }

  void require_writable() override {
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
  using Answer = std::unique_ptr<Libpq::Answer, decltype(Libpq::clear)>;

  std::string trouble() const {
    const std::string_view message = libpq_.message(connection_.get());
    return fmt::format("{}: {}", name_, trim(message.substr(0, message.find('\n'))));
  }

  void connect(double patience_seconds) {
    // What the address says goes over what comes before it here.
    const std::array<const char*, 6> keys{"connect_timeout",           "keepalives_idle",
                                          "fallback_application_name", "dbname",
                                          "client_encoding",           nullptr};
    const std::array<const char*, 6> values{"10", "30", "hiwater", url_.c_str(), "UTF8", nullptr};
    const Stopwatch waited;
    for (bool was_up = false;; sleep_seconds(0.1)) {
      connection_.reset(libpq_.connect(keys.data(), values.data(), 1));
      if (libpq_.status(connection_.get()) == Libpq::connection_ok) break;
      const std::string why = trouble();
      connection_.reset();
      if (why.find("certificate") != std::string::npos ||
          why.find("support SSL") != std::string::npos)
        throw Error(why,
                    "check sslmode, and give the server's root certificate as sslrootcert or "
                    "PGSSLROOTCERT");
      const int state = libpq_.ping(keys.data(), values.data(), 1);
      if (state == Libpq::ping_rejected) patience_seconds = later_patience_seconds;
      // A server that is up twice running has refused us, and has not just come back.
      const bool refuses = std::exchange(was_up, state == Libpq::ping_ok) && was_up;
      if (refuses) throw Error(why, "check the user, the password and the database's name");
      if (waited.seconds() > patience_seconds)
        throw Error(why, "nothing is half stored; when the server is back, repeat the command");
    }
    libpq_.on_notice(
        connection_.get(), [](void*, const char*) {}, nullptr);
  }

  /// The server reads values as the types of their columns only if they end in a null character.
  enum class Values { text, of_their_columns };

  Answer send(const std::string& sql, const std::vector<std::string_view>& values, Values kind) {
    std::vector<const char*> starts;
    std::vector<int> lengths;
    for (const std::string_view value : values) {
      if (value.size() > 1000 * mib)
        throw Error(fmt::format("{}: a record is over 1 GB", name_), "import it in parts");
      starts.push_back(value.empty() ? "" : value.data());
      lengths.push_back(static_cast<int>(value.size()));
    }
    const std::vector<unsigned> types(values.size(), kind == Values::text ? Libpq::text_type : 0);
    const std::vector<int> by_length(values.size(), kind == Values::text ? 1 : 0);
    Answer answer(libpq_.execute(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                 types.data(), starts.data(), lengths.data(), by_length.data(), 0),
                  libpq_.clear);
    const int status = libpq_.answer_status(answer.get());
    if (status == Libpq::command_ok || status == Libpq::tuples_ok) return answer;
    const std::string why = trouble();
    if (libpq_.status(connection_.get()) == Libpq::connection_ok)
      throw Error(why, "nothing was changed");
    connection_.reset();
    throw ConnectionLost(
        why, "nothing is half stored; repeat the command, which skips what is there already");
  }

  Libpq libpq_;
  std::string url_;
  std::string name_;
  std::unique_ptr<Libpq::Connection, decltype(Libpq::finish)> connection_{nullptr, libpq_.finish};
};

}  // namespace

std::unique_ptr<Database> open_postgresql(const std::string& url) {
  const auto library = SharedLibrary::open("libpq.so.5");
  if (!library)
    throw Error(library.why().detail, "install PostgreSQL's client library (libpq5 on Debian)");
  return std::make_unique<Postgresql>(library.value(), url);
}

}  // namespace hiwater
