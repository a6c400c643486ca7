// The public `LeakCheck`, a thin wrapper of `BeforeAfterCheck`.

#include "hiwater/leaks.hpp"
#include "ops/devices/gpu_choice.hpp"
#include "ops/leaks/before_after.hpp"

namespace hiwater {

struct [[gnu::visibility("hidden")]] LeakCheck::Bracket : BeforeAfterCheck {
  using BeforeAfterCheck::BeforeAfterCheck;
};

LeakCheck::LeakCheck(LeakOptions options)
    : bracket_(std::make_unique<Bracket>(find_and_choose_gpus("").chosen, std::move(options))) {}
LeakCheck::LeakCheck(LeakCheck&&) noexcept = default;
LeakCheck& LeakCheck::operator=(LeakCheck&&) noexcept = default;
LeakCheck::~LeakCheck() = default;

void LeakCheck::start() { bracket_->start(); }
void LeakCheck::include_host() { bracket_->include_host(); }

LeakReport LeakCheck::check() {
  const LeakReport gpu_report = bracket_->check();
  return merge_host_report(gpu_report, bracket_->host_report());
}

LeakReport LeakCheck::repeat(const std::function<void()>& function, int calls) {
  const LeakReport gpu_report = bracket_->repeat(function, calls);
  return merge_host_report(gpu_report, bracket_->host_report());
}

}  // namespace hiwater
