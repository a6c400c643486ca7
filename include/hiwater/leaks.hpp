#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hiwater/reading.hpp"

namespace hiwater {

struct LeakOptions {
  std::int64_t tolerance_bytes = 0;
  double settle_seconds = 1;  ///< How long a driver may take to give memory back.
  /// Returns a caching allocator's live bytes, which reveal a leak that its pool would hide.
  std::function<std::int64_t()> live_bytes;
};

struct DeviceGrowth {
  std::string vendor;
  int index = 0;
  std::string uuid;
  std::string name;
  Reading<std::int64_t> bytes = Unavailable{};  ///< Negative if memory went down.
};

struct LeakReport {
  enum class Verdict {
    clean,
    retained,  ///< Memory grew over repeated calls, and then levelled off: a pool or a warm-up.
    leak,
    unknown,
  };

  Verdict verdict = Verdict::unknown;
  Reading<std::int64_t> leaked_bytes = Unavailable{};  ///< After `repeat`, this is per call.
  std::int64_t retained_bytes = 0;
  std::vector<DeviceGrowth> devices;
  std::string explanation;

  bool passed() const { return verdict == Verdict::clean || verdict == Verdict::retained; }
};

/// Compares the GPU memory of this process and its descendants with what it was at the start.
/// It works for any vendor and any API, but cannot say where a leak is; `hiwater leaks` can.
class HIWATER_API LeakCheck {
 public:
  /// Calls `start`.
  explicit LeakCheck(LeakOptions options = {});
  LeakCheck(LeakCheck&&) noexcept;
  LeakCheck& operator=(LeakCheck&&) noexcept;
  ~LeakCheck();

  /// Takes the current memory use as the level that `check` compares with.
  void start();

  /// Restarts, and from then on also checks host memory. That needs no GPU.
  void include_host();

  LeakReport check();

  /// Restarts, and calls `function` `calls` times, at least 2. Only growth that continues in the
  /// second half of the calls is a leak.
  LeakReport repeat(const std::function<void()>& function, int calls = 4);

 private:
  struct Check;
  std::unique_ptr<Check> check_;
};

}  // namespace hiwater
