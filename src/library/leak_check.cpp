// The public `LeakCheck`, a thin wrapper of `BeforeAfterCheck`.

#include "hiwater/leaks.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/leaks/before_after.hpp"

namespace hiwater {

struct [[gnu::visibility("hidden")]] LeakCheck::Check : BeforeAfterCheck {
  using BeforeAfterCheck::BeforeAfterCheck;
};

LeakCheck::LeakCheck(LeakOptions options)
    : check_(std::make_unique<Check>(find_and_choose_gpus("").chosen, std::move(options))) {}
LeakCheck::LeakCheck(LeakCheck&&) noexcept = default;
LeakCheck& LeakCheck::operator=(LeakCheck&&) noexcept = default;
LeakCheck::~LeakCheck() = default;

void LeakCheck::start() { check_->start(); }
void LeakCheck::include_host() { check_->include_host(); }

LeakReport LeakCheck::check() {
  const LeakReport gpu_report = check_->check();
  return merge_host_report(gpu_report, check_->host_report());
}

LeakReport LeakCheck::repeat(const std::function<void()>& function, int calls) {
  const LeakReport gpu_report = check_->repeat(function, calls);
  return merge_host_report(gpu_report, check_->host_report());
}

}  // namespace hiwater
