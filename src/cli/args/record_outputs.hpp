#pragma once

#include <optional>
#include <string>

#include "cli/args/arguments.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Sends a record where `--json` and `--save` say. The constructor checks the history, so that a
/// problem shows before the measurement.
class RecordOutputs {
 public:
  explicit RecordOutputs(const Arguments& arguments);

  bool any() const { return json_path_ || saves_; }

  /// If either output fails, prints the record to standard error so that it is not lost, and
  /// returns false.
  bool send(const Record& record) const;

 private:
  std::optional<std::string> json_path_;
  bool saves_;
  std::optional<std::string> database_;
};

}  // namespace hiwater
