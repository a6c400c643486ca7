#include "measure/sample_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "hiwater/error.hpp"

namespace hiwater {

SampleLog::SampleLog(const std::string& path)
    : path_(path), file_(open_for_appending(path, Existing::replace)) {
  if (!write_all(file_.number(), heading)) {
    throw Error(fmt::format("cannot write '{}': {}", path, system_message()),
                "choose another path");
  }
}

void SampleLog::start_run(int number) {
  const std::lock_guard lock(mutex_);
  run_ = number;
  seconds_ = 0;
  host_ = gpu_ = std::nullopt;
}

void SampleLog::host(double seconds, Bytes bytes) {
  const std::lock_guard lock(mutex_);
  host_ = bytes;
  write_row(seconds);
}

void SampleLog::gpu(double seconds, std::optional<Bytes> bytes) {
  const std::lock_guard lock(mutex_);
  gpu_ = bytes;
  if (host_) write_row(seconds);
}

std::string SampleLog::failure() {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void SampleLog::write_row(double seconds) {
  if (!failure_.empty()) return;
  seconds_ = std::max(seconds_, seconds);  // Host and GPU samples may arrive out of order.
  const std::string row =
      fmt::format("{:.4f},{},{},{}\n", seconds_, *host_, gpu_ ? std::to_string(*gpu_) : "", run_);
  if (!write_all(file_.number(), row)) {
    failure_ = fmt::format("'{}' ends early: {}", path_, system_message());
  }
}

}  // namespace hiwater
