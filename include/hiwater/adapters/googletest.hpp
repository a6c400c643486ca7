#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <utility>

#include "hiwater/leaks.hpp"

namespace hiwater {

/// Fails each test that leaks GPU memory. Append an instance to GoogleTest's listeners after the
/// program has created its GPU context, whose memory would otherwise count against the first test.
class GpuLeakListener : public testing::EmptyTestEventListener {
 public:
  /// What happens to a test when there is no GPU, or its memory cannot be read.
  enum class WhenUnknown { fail, warn };

  explicit GpuLeakListener(LeakOptions options = {}, WhenUnknown when_unknown = WhenUnknown::fail)
      : check_(std::move(options)), when_unknown_(when_unknown) {}

  void OnTestStart(const testing::TestInfo&) override { check_.start(); }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (test.result()->Skipped()) return;
    const LeakReport report = check_.check();
    if (report.passed()) return;
    if (report.verdict == LeakReport::Verdict::leak || when_unknown_ == WhenUnknown::fail) {
      ADD_FAILURE_AT(test.file(), test.line()) << "GPU memory: " << report.explanation;
    } else if (!std::exchange(warned_, true)) {
      std::fprintf(stderr, "warning: GPU memory: %s\n", report.explanation.c_str());
    }
  }

 private:
  LeakCheck check_;
  WhenUnknown when_unknown_;
  bool warned_ = false;
};

}  // namespace hiwater
