#pragma once

#include <optional>
#include <string>

#include "cli/args/arguments.hpp"
#include "record/record.hpp"

namespace hiwater {

/// Where `--json` and `--save` send a record. Making one finds what is wrong with either, before
/// the work is done.
class RecordOutlets {
 public:
  explicit RecordOutlets(const Arguments& arguments);

  bool any() const { return json_path_ || saves_; }

  /// If one fails, the record goes to standard error so that it is not lost, and the answer is
  /// false.
  bool send(const Record& record) const;

 private:
  std::optional<std::string> json_path_;
  bool saves_;
  std::optional<std::string> database_;
};

}  // namespace hiwater
