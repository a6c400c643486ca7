#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "base/system/subprocess.hpp"

namespace hiwater {

class ScratchFolder {
 public:
  ScratchFolder() { EXPECT_NE(::mkdtemp(path_.data()), nullptr); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { output_of({"rm", "-r", path_}); }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_ = testing::TempDir() + "hiwater-XXXXXX";
};

}  // namespace hiwater
