#pragma once

#include <optional>

#include "base/text/units.hpp"

namespace hiwater {

/// Receives each sample as it is taken. `host` and `gpu` are called from different threads.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  virtual void host(double seconds, Bytes bytes) = 0;
  virtual void gpu(double seconds, std::optional<Bytes> bytes) = 0;
};

}  // namespace hiwater
