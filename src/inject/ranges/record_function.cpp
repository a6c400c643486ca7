// Turns the ranges of `torch.profiler.record_function` into phases, by interposing the two
// functions of libtorch that begin and end one. Each call is passed on. No callback is registered
// with PyTorch, so its operators keep their fast path, and its profiler and compiler see no
// difference.

#include <algorithm>
#include <array>
#include <string_view>

#include "inject/core/guard.hpp"
#include "inject/core/modules.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {

/// The leading fields of libstdc++'s std::string.
struct TorchString {
  const char* data;
  std::size_t size;
};

/// c10::intrusive_ptr. Its destructor makes it be returned in memory, as the real one is.
struct TorchRecordPointer {
  const char* object;
  ~TorchRecordPointer() {}  // NOLINT(modernize-use-equals-default)
};

namespace {

/// The RecordFunction is a member of the object, after a virtual table and the reference counts.
constexpr std::uintptr_t max_member_offset = 32;

struct OpenRange {
  std::atomic<const char*> object;  ///< Null in a free slot.
  std::atomic<phases::Ticket> ticket;
};

constinit std::array<OpenRange, 256> open_ranges{};
constinit std::atomic<int> open_range_count = 0;

/// PyTorch marks its optimizers, loaders and distributed wrappers in the same way.
bool is_pytorchs_own(std::string_view name) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"Optimizer.", "enumerate(Data", "DistributedDataParallel", "DataParallel",
       "FullyShardedDataParallel", "FSDP::", "Torch-Compiled", "## "});
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

void open_range(const char* object, std::string_view name) {
  for (OpenRange& range : open_ranges) {
    if (const char* none = nullptr; !range.object.compare_exchange_strong(none, object)) continue;
    range.ticket = phases::push(name);
    ++open_range_count;
    return;
  }
}

/// A range may end on another thread, as when it waits for a future.
void close_range_of(const char* record) {
  for (OpenRange& range : open_ranges) {
    const char* object = range.object.load(std::memory_order_relaxed);
    if (!object || std::uintptr_t(record) - std::uintptr_t(object) > max_member_offset) continue;
    phases::end(range.ticket.exchange(0));
    if (range.object.compare_exchange_strong(object, nullptr)) --open_range_count;
    return;
  }
}

}  // namespace

#define HIWATER_ENTER                                                                        \
  "_ZN5torch8autograd8profiler25record_function_enter_newERKNSt7__cxx1112basic_stringIcSt11" \
  "char_traitsIcESaIcEEERKSt8optionalIS7_E"
#define HIWATER_END "_ZN2at14RecordFunction3endEv"

using EnterRecordFunction = TorchRecordPointer(const TorchString*, const void*);
using EndRecordFunction = void(const char*);
[[gnu::visibility("default")]] EnterRecordFunction enter_record_function asm(HIWATER_ENTER);
[[gnu::visibility("default")]] EndRecordFunction end_record_function asm(HIWATER_END);

TorchRecordPointer enter_record_function(const TorchString* name, const void* arguments) {
  static constinit Next<EnterRecordFunction> next(HIWATER_ENTER);
  TorchRecordPointer record = next(name, arguments);
  const std::string_view text(name->data, name->size);
  if (record.object && !is_pytorchs_own(text)) open_range(record.object, text);
  return record;
}

void end_record_function(const char* record) {
  static constinit Next<EndRecordFunction> next(HIWATER_END);
  if (open_range_count.load(std::memory_order_relaxed) > 0) close_range_of(record);
  next(record);
}

}  // namespace hiwater::inject
