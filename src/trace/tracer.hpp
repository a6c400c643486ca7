#pragma once

#include <string>
#include <vector>

#include "measure/collector.hpp"
#include "record/record.hpp"
#include "trace/suppressions.hpp"

namespace hiwater {

/// Sets up the tracing of a command, in a temporary folder that lives as long as this does.
class Tracer final : public Collector {
 public:
  Tracer(const std::string& program, Suppressions suppressions);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() override;

  /// "NAME=value" for the command. Layers and preloads that the user has set stay in place.
  std::vector<std::string> environment() const;

  void prepare(pid_t /*keeper*/) override { start_trace(); }
  void report(const FinishedRun& /*run*/, Result& result) override { read_into(result); }

  /// The same two steps, for a command that no launcher runs.
  void start_trace() const;
  void read_into(Result& result) const;

 private:
  std::string library_path() const { return folder_ + "/libhiwater_inject.so"; }

  std::string folder_;
  std::string cupti_paths_;
  Suppressions suppressions_;
};

}  // namespace hiwater
