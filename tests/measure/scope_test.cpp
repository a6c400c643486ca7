#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <latch>
#include <thread>

#include "base/text/units.hpp"
#include "hiwater/measure.hpp"

#ifdef __SANITIZE_THREAD__
#define HIWATER_SANITIZE_THREAD
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HIWATER_SANITIZE_THREAD
#endif
#endif

namespace hiwater {
namespace {

/// Resident at once, and untouched, so that a sanitizer's shadow memory stays out of it.
class Block {
 public:
  explicit Block(Bytes mebibytes)
      : size_(mebibytes * mib),
        start_(::mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0)) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { ::munmap(start_, size_); }

 private:
  std::size_t size_;
  void* start_;
};

void spike(Bytes mebibytes) { const Block block(mebibytes); }

#define EXPECT_GROWTH(figures, mebibytes)                                          \
  EXPECT_NEAR(static_cast<double>((figures).host_growth.value()) / mib, mebibytes, \
              0.02 * (mebibytes) + 6)

TEST(Scope, ReadsASmallFunctionAfterABigOne) {
  EXPECT_GROWTH(measure(spike, 500), 500);
  const Measurement small = measure(spike, 60);
  EXPECT_GROWTH(small, 60);
  EXPECT_LT(small.host_peak.value(), 400 * mib);
}

TEST(Scope, CallsOnceAndPassesValuesAndExceptionsOn) {
  int calls = 0;
  EXPECT_EQ(*measure([&] { return std::make_unique<int>(++calls); }).value, 1);
  EXPECT_EQ(&measure([&]() -> int& { return calls; }).value, &calls);
  Measurement figures;
  EXPECT_THROW(measure([&] {
                 const Scope scope(figures);
                 spike(40);
                 throw std::domain_error("");
               }),
               std::domain_error);
  EXPECT_GROWTH(figures, 40);
}

TEST(Scope, KeepsItsSpikeWhenAnInnerOneStarts) {
  Scope outer;
  spike(200);
  EXPECT_GROWTH(measure(spike, 30), 30);
  EXPECT_GROWTH(outer.stop(), 200);
}

TEST(Scope, OverlapsAnotherAcrossThreads) {
  std::latch opened(1);
  std::latch first_closed(1);
  Measurement second;
  Scope first;
  spike(150);
  std::thread other([&] {
    const Scope scope(second);
    opened.count_down();
    first_closed.wait();
    spike(50);
  });
  opened.wait();
  EXPECT_GROWTH(first.stop(), 150);
  first_closed.count_down();
  other.join();
  EXPECT_GROWTH(second, 50);
}

TEST(Scope, CountsAChildAndNotWhatItInherits) {
  const Block inherited(100);
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  char byte = 0;
  Scope scope;
  const pid_t child = ::fork();
  if (child == 0) {
    const Block own(120);
    ::_exit(::write(ends[1], &byte, 1) != ::read(ends[1], &byte, 1));
  }
  ASSERT_EQ(::read(ends[0], &byte, 1), 1);
  // Roughly, since under ASan the child takes shadow memory too.
  EXPECT_NEAR(static_cast<double>(scope.stop().host_growth.value()) / mib, 130, 15);
  ASSERT_EQ(::write(ends[0], &byte, 1), 1);
  ::waitpid(child, nullptr, 0);
}

#ifndef HIWATER_SANITIZE_THREAD  // It allows no threads after a fork.
TEST(Scope, WorksInAForkedChild) {
  Scope inherited;
  const pid_t child = ::fork();
  if (child == 0) {
    const Bytes growth = measure(spike, 80).host_growth.value();
    ::_exit(!inherited.stop().host_peak && std::abs(growth - 80 * mib) < 8 * mib ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
#endif

TEST(Scope, GivesAnyFigureByNameOnceItHasStopped) {
  Scope scope;
  EXPECT_EQ(scope.figure("time").why().detail, "the scope has not stopped");
  const Measurement& figures = scope.stop();
  EXPECT_EQ(scope.figure("host_peak").value(), static_cast<double>(figures.host_peak.value()));
  EXPECT_EQ(scope.figure("no_such").why().detail, "it was not measured");
}

}  // namespace
}  // namespace hiwater
