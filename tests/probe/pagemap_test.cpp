#include "probe/host/pagemap.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

namespace hiwater {
namespace {

/// Address space of this process, read with the scan ioctl or as on a kernel that lacks it.
class PagemapCount : public testing::TestWithParam<Pagemap::ScanIoctl> {
 protected:
  void SetUp() override {
    void* start = ::mmap(nullptr, space_bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(start, MAP_FAILED);
    ::madvise(start, space_bytes, MADV_NOHUGEPAGE);
    space_ = static_cast<char*>(start);
  }
  void TearDown() override { ::munmap(space_, space_bytes); }

  ResidentPages count(Bytes offset, Bytes bytes) const {
    return Pagemap(::getpid(), GetParam()).count(std::uintptr_t(space_ + offset), bytes);
  }

  static constexpr Bytes space_bytes = 18 * gib;
  char* space_ = nullptr;
};

TEST_P(PagemapCount, TellsVastNeighboursInOneMappingApart) {
  std::memset(space_ + gib, 1, 8 * mib);
  EXPECT_EQ(count(0, 9 * gib).exclusive, 8 * mib);
  EXPECT_EQ(count(9 * gib, 9 * gib).exclusive, 0);
  EXPECT_EQ(count(9 * gib, 9 * gib).range, 9 * gib);
}

TEST_P(PagemapCount, FindsThousandsOfScatteredPages) {
  const auto page = Bytes(Pagemap::page_bytes());
  for (Bytes index = 0; index < 3000; ++index) space_[index * 7 * page] = 1;
  EXPECT_EQ(count(0, 2 * gib).exclusive, 3000 * page);
  EXPECT_EQ(count(0, space_bytes).exclusive, 3000 * page);
  EXPECT_EQ(count(1, 7 * page).exclusive, 2 * page);
}

INSTANTIATE_TEST_SUITE_P(Kernels, PagemapCount,
                         testing::Values(Pagemap::ScanIoctl::if_available,
                                         Pagemap::ScanIoctl::never));

}  // namespace
}  // namespace hiwater
