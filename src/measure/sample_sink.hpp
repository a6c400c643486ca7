#pragma once

#include <optional>

#include "base/text/units.hpp"

namespace hiwater {

/// Is given every sample of a command as it is taken. Host and GPU come on threads of their own.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  virtual void host(double seconds, Bytes bytes) = 0;
  virtual void gpu(double seconds, std::optional<Bytes> bytes) = 0;
};

}  // namespace hiwater
