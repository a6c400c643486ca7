#pragma once

#include <memory>
#include <optional>
#include <string>

#include "hiwater/bench.hpp"
#include "hiwater/reading.hpp"

namespace hiwater {

/// Events on the user's stream. Operations throw `Error`; destruction leaves the stream running.
class DeviceTimer {
 public:
  virtual ~DeviceTimer() = default;

  /// Holds the stream back, so that work can be queued with no gaps. It lets go by itself after
  /// `patience_seconds`, in case the body is waiting for the stream.
  virtual void hold(double patience_seconds) = 0;

  virtual void mark_start() = 0;
  virtual void mark_end() = 0;

  /// Lets go, and waits for the stream. False if the patience had run out.
  virtual bool finish() = 0;

  /// Between the two marks, after `finish`.
  virtual Reading<double> elapsed_seconds() = 0;

  /// Queues a write over more memory than the device's cache holds.
  virtual void flush_cache() = 0;

  /// Of the stream's device, or empty.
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
