#pragma once

#include <atomic>
#include <memory>

#include "base/text/units.hpp"
#include "probe/runtime/opencl_api.hpp"

namespace hiwater {

/// The live and peak bytes of the OpenCL buffers that it is shown, each until its real destruction.
class OpenClCounter {
 public:
  void follow(cl_mem buffer, Bytes bytes) {
    auto notice = std::make_unique<Notice>(Notice{live_, bytes});
    api_->on_destruction(buffer, on_destruction, notice.get());
    static_cast<void>(notice.release());
    peak_ = std::max(peak_, *live_ += bytes);
  }

  Bytes live() const { return *live_; }
  Bytes peak() const { return peak_; }

 private:
  /// A buffer may outlive the counter.
  struct Notice {
    std::shared_ptr<std::atomic<Bytes>> live;
    Bytes bytes;
  };

  static void on_destruction(cl_mem /*buffer*/, void* data) {
    const std::unique_ptr<Notice> notice(static_cast<Notice*>(data));
    *notice->live -= notice->bytes;
  }

  std::shared_ptr<const OpenClApi> api_ = OpenClApi::open().value();
  std::shared_ptr<std::atomic<Bytes>> live_ = std::make_shared<std::atomic<Bytes>>(0);
  Bytes peak_ = 0;
};

}  // namespace hiwater
