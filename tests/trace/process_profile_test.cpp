#include "trace/host/process_profile.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>
#include <span>

#include "support/scratch_folder.hpp"

namespace hiwater {
namespace {

constexpr trace::Offset reserving_stack = 1;

/// This process as the profiled one, with one reservation for all its blocks. No look is urgent,
/// since a peak can come without warning.
class OwnProfile : public testing::Test {
 protected:
  void SetUp() override {
    reserved_ = map(160 * mib);
    const struct {
      trace::BlocksHeader header;
      trace::Block block;
    } contents{{.liveness = {::getpid(), false}, .slots = 1},
               {.address = reinterpret_cast<std::uintptr_t>(reserved_),
                .size = 160 * mib,
                .serial = 1,
                .stack = reserving_stack,
                .source = trace::Source::reservation}};
    const Descriptor file = create(folder_ / "blocks-1", sizeof contents);
    std::memcpy(map(sizeof contents, MAP_SHARED, file.number()), &contents, sizeof contents);
    account_.seen.pid = ::getpid();
  }

  void TearDown() override {
    for (const std::span<char> mapping : mappings_) ::munmap(mapping.data(), mapping.size());
  }

  static Descriptor create(const std::string& path, std::size_t bytes) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    EXPECT_EQ(::ftruncate(file.number(), off_t(bytes)), 0);
    return file;
  }

  char* map(std::size_t bytes, int flags = MAP_PRIVATE | MAP_ANONYMOUS, int file = -1) {
    void* start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    ::madvise(start, bytes, MADV_NOHUGEPAGE);
    return mappings_.emplace_back(static_cast<char*>(start), bytes).data();
  }

  void fill_reservation(std::size_t bytes) { std::memset(reserved_, 1, bytes); }

  double look_at(const Holder& holder = {RowKind::allocated, reserving_stack, 0, true}) {
    profile_.scan(account_, ForkRole::alone, false);
    const auto found = profile_.anonymous().find(holder);
    return found == profile_.anonymous().end() ? 0 : found->second.amount / mib;
  }

 private:
  ScratchFolder folder_;
  Labels labels_;
  TreeMemory::ProcessUsage account_;
  ProcessProfile profile_{::getpid(), 0, folder_.path(), labels_};
  std::vector<std::span<char>> mappings_;
  char* reserved_ = nullptr;
};

TEST_F(OwnProfile, FollowsAReservationThatFillsFast) {
  fill_reservation(100 * mib);
  EXPECT_EQ(look_at(), 100);
  fill_reservation(125 * mib);
  EXPECT_EQ(look_at(), 125);
}

TEST_F(OwnProfile, FollowsAReservationThatFillsAfterFreedMemoryWasGivenBack) {
  char* kept = map(100 * mib);
  std::memset(kept, 1, 100 * mib);
  EXPECT_EQ(look_at(), 0);
  ::madvise(kept, 100 * mib, MADV_DONTNEED);
  EXPECT_EQ(look_at(), 0);
  fill_reservation(60 * mib);
  EXPECT_EQ(look_at(), 60);
}

TEST_F(OwnProfile, FollowsInitialisedDataThatIsWrittenTo) {
  const ScratchFolder elsewhere;
  char* data = map(60 * mib, MAP_PRIVATE, create(elsewhere / "library", 60 * mib).number());
  const double before = look_at({RowKind::static_data});
  std::memset(data, 1, 60 * mib);
  EXPECT_NEAR(look_at({RowKind::static_data}) - before, 60, 1);
}

}  // namespace
}  // namespace hiwater
