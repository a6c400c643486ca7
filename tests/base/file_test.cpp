#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "support/scratch_folder.hpp"

namespace hiwater {
namespace {

TEST(WriteFile, KeepsTheOldFileWhenTheNewOneDoesNotFit) {
  const ScratchFolder folder;
  write_file(folder / "r.json", "old");
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{10, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tiny);
  EXPECT_THROW(write_file(folder / "r.json", std::string(100, 'x')), Error);
  ::setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(read_file(folder / "r.json").value(), "old");
  EXPECT_THAT(list_folder(folder.path()), testing::ElementsAre("r.json"));
}

TEST(WriteFile, WritesThroughALink) {
  const ScratchFolder folder;
  write_file(folder / "real", "old");
  ASSERT_EQ(::symlink("real", (folder / "link").c_str()), 0);
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(folder / "real").value(), "new");
}

TEST(ReadFile, GivesUpOnAnEndlessFile) {
  EXPECT_EQ(read_file("/dev/zero", 100).why().detail, "/dev/zero: longer than 100 bytes");
}

TEST(KernelFile, ReadsFilesLongerThanItsBuffer) {
  const ScratchFolder folder;
  write_file(folder / "long", std::string(20'000, 'x'));
  EXPECT_EQ(KernelFile(folder / "long").read()->size(), 20'000);
  EXPECT_FALSE(KernelFile(folder / "absent").read());
}

}  // namespace
}  // namespace hiwater
