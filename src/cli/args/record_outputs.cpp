#include "cli/args/record_outputs.hpp"

#include "cli/args/common_options.hpp"
#include "cli/args/output.hpp"
#include "ops/history/save.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {

RecordOutputs::RecordOutputs(const Arguments& arguments)
    : json_path_(arguments.get(json_option)),
      saves_(arguments.has(save_option)),
      database_(arguments.get(db_option)) {
  if (saves_) prepare_history(database_);
}

bool RecordOutputs::send(const Record& record) const {
  const auto attempt = [](auto step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      print_stderr(error);
      return false;
    }
  };
  const bool written = !json_path_ || attempt([&] {
    write_output(*json_path_, OutputKind::records, to_json(record));
  });
  const bool saved = !saves_ || attempt([&] { save_record(record, database_); });
  if (!written || !saved)
    print_stderr("Here is the record, which `hiwater import` reads:\n" + to_json(record));
  return written && saved;
}

}  // namespace hiwater
