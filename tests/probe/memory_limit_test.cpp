#include "probe/host/memory_limit.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "support/scratch_folder.hpp"

namespace hiwater {
namespace {

class CgroupFiles : public testing::Test {
 protected:
  void put(const std::string& path, const char* text) const {
    const std::filesystem::path file = root + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
  }

  ScratchFolder folder;
  std::string root = folder / "root";
};

TEST_F(CgroupFiles, NameTheLimitThatWasReachedAndNotTheNearest) {
  put("/proc/self/cgroup", "0::/job/step\n");
  put("/sys/fs/cgroup/job/step/memory.events", "max 0\noom 0\noom_kill 1\n");
  put("/sys/fs/cgroup/job/step/memory.max", "9000\n");
  EXPECT_FALSE(reached_cgroup_limit(root));
  put("/sys/fs/cgroup/job/memory.events", "max 7\noom 1\noom_kill 1\n");
  put("/sys/fs/cgroup/job/memory.max", "4096\n");
  EXPECT_EQ(reached_cgroup_limit(root)->cgroup, "/job");
  EXPECT_EQ(reached_cgroup_limit(root)->bytes, 4096);
}

TEST_F(CgroupFiles, AreAtTheTopInAContainerWithTheFirstVersion) {
  put("/proc/self/cgroup", "5:cpu:/elsewhere\n4:memory:/docker/1a2b\n");
  put("/sys/fs/cgroup/memory/memory.failcnt", "12\n");
  put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
  EXPECT_EQ(reached_cgroup_limit(root)->bytes, 8192);
}

TEST_F(CgroupFiles, GiveTheTightestLimitAndWhatIsLeftOfIt) {
  put("/proc/meminfo", "MemTotal: 900 kB\nMemAvailable:     100 kB\n");
  put("/proc/self/cgroup", "0::/job/step\n");
  put("/sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_FALSE(tightest_cgroup_limit(root));
  EXPECT_EQ(available_memory(root), 100 * kib);
  put("/sys/fs/cgroup/job/memory.max", "9000\n");
  put("/sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 7000\nshmem 500\n");
  EXPECT_EQ(tightest_cgroup_limit(root).value().cgroup, "/job");
  EXPECT_EQ(available_memory(root), 7500);
}

}  // namespace
}  // namespace hiwater
