#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "base/files/descriptor.hpp"
#include "base/text/units.hpp"
#include "measure/sample_sink.hpp"

namespace hiwater {

/// Writes every sample of a command as CSV. Each row is one write, so a killed job leaves no
/// partial row. Host and GPU are sampled separately, and a row has the latest value of each.
class SampleLog final : public SampleSink {
 public:
  static constexpr std::string_view heading = "seconds,host_bytes,gpu_bytes,run\n";

  explicit SampleLog(const std::string& path);

  void start_run(int number);
  void host(double seconds, Bytes bytes) override;
  void gpu(double seconds, std::optional<Bytes> bytes) override;

  /// Why the log stopped early, or an empty string.
  std::string failure();

 private:
  void write_row(double seconds);

  std::mutex mutex_;
  std::string path_;
  Descriptor file_;
  std::string failure_;
  int run_ = 0;
  double seconds_ = 0;
  std::optional<Bytes> host_;
  std::optional<Bytes> gpu_;
};

}  // namespace hiwater
