#pragma once

#include <memory>
#include <string>

#include "hiwater/bench.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// Times work on the user's stream with a pair of events. Operations throw `Error`. The destructor
/// unblocks the stream.
class DeviceTimer {
 public:
  virtual ~DeviceTimer() = default;

  /// Blocks the stream, so that queued work later runs with no launch gaps. The stream unblocks by
  /// itself after `timeout_seconds`, since a body that synchronises it would deadlock.
  virtual void block_stream(double timeout_seconds) = 0;

  virtual void mark_start() = 0;
  virtual void mark_end() = 0;

  /// Unblocks the stream and synchronises it. Returns false if the block had timed out.
  virtual bool finish() = 0;

  /// The device time between `mark_start` and `mark_end`. Valid after `finish`.
  virtual Reading<double> elapsed_seconds() = 0;

  /// Queues a write over more memory than the device's cache holds.
  virtual void flush_cache() = 0;

  /// The address of the stream's device, or empty if it is unknown.
  virtual std::string pci_address() = 0;
};

std::unique_ptr<DeviceTimer> make_cuda_timer(Stream stream);
std::unique_ptr<DeviceTimer> make_opencl_timer(Stream stream);

inline std::unique_ptr<DeviceTimer> make_device_timer(Stream stream) {
  return stream.api == Stream::Api::opencl ? make_opencl_timer(stream) : make_cuda_timer(stream);
}

/// Makes a device current for CUDA and HIP, where they are installed.
void select_device(int ordinal);

}  // namespace hiwater
