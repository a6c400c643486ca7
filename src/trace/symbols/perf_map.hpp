#pragma once

// Names the code that a JIT compiler has generated, from the perf map that it wrote. That file,
// /tmp/perf-PID.map, has a line for each function: its address and size in hexadecimal, and its
// name.

#include <map>
#include <optional>
#include <string>

#include "record/profiles/stack.hpp"

namespace hiwater {

class PerfMap {
 public:
  /// It is empty if the file is missing, is another user's, or is older than the process.
  PerfMap(const std::string& path, std::int64_t process_start_nanoseconds);

  bool is_empty() const { return functions_.empty(); }
  std::optional<StackFrame> frame_at(std::uint64_t address) const;

 private:
  struct Function {
    std::uint64_t end;
    std::string name;
  };
  std::map<std::uint64_t, Function> functions_;  // By start. Later lines replace earlier ones.
};

}  // namespace hiwater
