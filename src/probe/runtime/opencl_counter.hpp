#pragma once

#include <atomic>
#include <memory>

#include "base/text/units.hpp"
#include "probe/runtime/opencl_api.hpp"

namespace hiwater {

/// Counts the live and peak bytes of the OpenCL buffers passed to `follow`. A buffer is live until
/// the runtime destroys it, which can be later than its release.
class OpenClCounter {
 public:
  void follow(cl_mem buffer, Bytes bytes) {
    auto callback_data = std::make_unique<CallbackData>(CallbackData{live_, bytes});
    api_->on_destruction(buffer, on_destruction, callback_data.get());
    static_cast<void>(callback_data.release());
    peak_ = std::max(peak_, *live_ += bytes);
  }

  Bytes live() const { return *live_; }
  Bytes peak() const { return peak_; }

 private:
  /// The destructor callback's data. `live` is shared because a buffer may outlive the counter.
  struct CallbackData {
    std::shared_ptr<std::atomic<Bytes>> live;
    Bytes bytes;
  };

  static void on_destruction(cl_mem /*buffer*/, void* data) {
    const std::unique_ptr<CallbackData> callback_data(static_cast<CallbackData*>(data));
    *callback_data->live -= callback_data->bytes;
  }

  std::shared_ptr<const OpenClApi> api_ = OpenClApi::open().value();
  std::shared_ptr<std::atomic<Bytes>> live_ = std::make_shared<std::atomic<Bytes>>(0);
  Bytes peak_ = 0;
};

}  // namespace hiwater
