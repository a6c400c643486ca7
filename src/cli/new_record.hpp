#pragma once

#include "cli/args/arguments.hpp"
#include "probe/gpu/gpu.hpp"
#include "record/record.hpp"

namespace hiwater {

/// A record with no results yet: now, on this machine, at the commit that is checked out here.
Record new_record(const Gpus& gpus);

void add_gpus(Machine& machine, const Gpus& gpus);

/// From `--param K=V`.
Params params_in(const Arguments& arguments);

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
