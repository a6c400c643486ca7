#pragma once

#include "protocol/event_ring.hpp"
#include "record/result.hpp"
#include "trace/symbols/stack_reader.hpp"

namespace hiwater {

/// Answers one question about a run from its events, in memory that does not grow with the run's
/// length. A new one is made for each run, and its two functions are never called at once.
class Analysis {
 public:
  virtual ~Analysis() = default;

  /// Gets every event, of every kind. The target may have corrupted it, so check before indexing.
  virtual void add(const trace::Event& event) = 0;

  /// Adds the answer so far to `result`, which already has the run's figures.
  virtual void report(Result& result, StackReader& stacks) const = 0;
};

}  // namespace hiwater
