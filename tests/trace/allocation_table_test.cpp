#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <map>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "inject/core/table.hpp"
#include "support/scratch_folder.hpp"
#include "trace/gpu/findings.hpp"
#include "trace/symbols/trim_stack.hpp"

namespace hiwater {
namespace {

TEST(InjectedTable, BehavesAsAMapUnderChurn) {
  struct Entry {
    std::uint64_t key;
    int value;
  };
  EXPECT_TRUE(rc::check([](const std::vector<std::uint16_t>& seeds) {
    inject::Table<Entry> table;
    std::map<std::uint64_t, int> model;
    for (int step = 0; step < 3000 && !seeds.empty(); ++step) {
      const std::uint64_t key = 1 + (seeds[step % seeds.size()] + 31U * step) % 500;
      Entry* found = table.find(key);
      RC_ASSERT((found ? found->value : -1) == (model.contains(key) ? model[key] : -1));
      found ? (table.erase(found), void(model.erase(key)))
            : void(table.put({key, model[key] = step}));
    }
    table.sweep([&](Entry& entry) { return entry.key % 2 == 0 && (table.erase(&entry), true); });
    for (const auto& [key, value] : model)
      RC_ASSERT((table.find(key) != nullptr) == (key % 2 == 1));
  }));
}

TEST(ReadTrace, TakesAScribbledFileForDroppedRecords) {
  const ScratchFolder folder;
  create_trace(folder.path(), "", "");
  EXPECT_FALSE(read_trace(folder.path(), {}).dropped);
  std::string bytes = read_file(folder / "trace").value();
  bytes.replace(offsetof(trace::Header, stacks), 4, "\xff\xff\xff\x7f");
  write_file(folder / "trace", bytes);
  EXPECT_TRUE(read_trace(folder.path(), {}).dropped);
}

TEST(UsersPartOf, DropsAStaticCudaRuntimeAndStartUpCode) {
  const auto frame = [](const char* function, const char* module) {
    return StackFrame{.function = function, .module = module};
  };
  const auto stack = user_frames_of(
      {frame("", "/t/libhiwater_inject.so"), frame("", "/l/libcuda.so.580"),
       frame("__cudart612", "/app"), frame("cudaMalloc", "/app"), frame("train()", "/app"),
       frame("main", "/app"), frame("", "/l/libc.so.6"), frame("_start", "/app")});
  ASSERT_EQ(stack.size(), 2);
  EXPECT_EQ(stack[0].function, "train()");
}

TEST(Suppressions, RetainRepeatedHandlesOnlyIfPyTorchCachesThem) {
  const Suppressions known;
  const StackFrame plan{.module = "/v/nvidia/cu13/lib/libcufft.so.12"};
  const StackFrame torch{.module = "/v/torch/lib/libtorch_cuda.so"};
  const StackFrame extension{.module = "/v/mine.so"};
  EXPECT_TRUE(known.reason_for({plan, torch}, 50));
  EXPECT_FALSE(known.reason_for({plan, extension, torch}, 50));
  EXPECT_TRUE(known.reason_for({plan, extension, torch}, 2));
}

TEST(Suppressions, KnowThePoolsFromTheStart) {
  const Suppressions known;
  EXPECT_EQ(known.reason_for({{.module = "/v/site-packages/cupy/cuda/memory.cpython-311.so"}}),
            "CuPy's memory pool");
  EXPECT_EQ(known.reason_for({{.module = "/v/torch/lib/libc10_hip.so"}}),
            "PyTorch's caching allocator");
  EXPECT_EQ(known.reason_for({{"rmm::mr::pool_memory_resource<int>::expand()"}}), "RMM's pool");
  EXPECT_FALSE(known.reason_for({{"rmm::mr::cuda_memory_resource::do_allocate()"}}));
}

}  // namespace
}  // namespace hiwater
