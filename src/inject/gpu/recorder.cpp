#include "inject/gpu/recorder.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "base/hash/mixing.hpp"
#include "base/system/nanoseconds.hpp"
#include "inject/core/call_stack.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/core/scoped_file.hpp"
#include "inject/gpu/calling_pool.hpp"
#include "inject/gpu/pool_table.hpp"

namespace hiwater::inject {
namespace {

enum class AttachState { unattached, attaching, attached, failed };

/// This process's tracer state, on a MADV_WIPEONFORK page. A forked child thus starts afresh
/// without an atfork handler, however it was forked and whatever locks other threads held.
struct TracerState {
  pid_t owner_pid;  ///< Set only where wiping fails (gVisor), so that a child can detect the fork.
  std::atomic<AttachState> attach_state;
  AllocationTable table;
  PoolTable pools;
};

constinit std::atomic<TracerState*> tracer_page = nullptr;

TracerState* tracer_state() {
  TracerState* known = tracer_page.load(std::memory_order_acquire);
  if (known && (known->owner_pid == 0 || known->owner_pid == ::getpid())) return known;
  void* fresh = ::mmap(nullptr, sizeof(TracerState), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) return nullptr;
  auto* new_state = static_cast<TracerState*>(fresh);
  if (::madvise(new_state, sizeof(TracerState), MADV_WIPEONFORK) != 0)
    new_state->owner_pid = ::getpid();
  if (!tracer_page.compare_exchange_strong(known, new_state))
    ::munmap(new_state, sizeof(TracerState));
  return tracer_page;
}

AllocationTable* attached_table() {
  TracerState* state = tracer_state();
  if (!state) {
    mark_dropped(ENOMEM);
    return nullptr;
  }
  if (state->attach_state.load(std::memory_order_acquire) == AttachState::attached)
    return &state->table;
  if (AttachState expected = AttachState::unattached;
      state->attach_state.compare_exchange_strong(expected, AttachState::attaching)) {
    state->attach_state =
        state->table.file().attach() ? AttachState::attached : AttachState::failed;
  }
  while (state->attach_state == AttachState::attaching) ::sched_yield();
  return state->attach_state == AttachState::attached ? &state->table : nullptr;
}

template <class Work>
void with_table(Work work) {
  check_for_a_sandbox();  // Another library's constructor may come before ours.
  const Guard guard(Guard::Part::gpu);
  if (guard) {
    if (AllocationTable* table = attached_table()) work(*table);
  } else if (!Guard::has_stopped()) {
    mark_dropped(EDEADLK);
  } else if (trace::Header* header = sandboxed_header()) {
    header->has_sandboxed_caller = true;
  }
}

template <class Work>
void with_locked_table(Work work) {
  with_table([&](AllocationTable& table) {
    table.file().lock();
    work(table);
    table.file().unlock();
  });
}

/// The stack is captured before taking the lock, which all processes share.
template <class Work>
void with_stack_and_table(Work work) {
  with_table([&](AllocationTable& table) {
    const trace::Offset stack = capture_stack();
    table.file().lock();
    work(stack, table);
    table.file().unlock();
  });
}

PoolTable& pool_table() { return tracer_state()->pools; }

/// Whether this thread is inside `exit`, running the program's exit handlers.
bool is_exiting() {
  const Guard guard(Guard::Part::gpu);
  if (!guard) return false;
  std::array<std::uintptr_t, 128> addresses;
  for (const std::uintptr_t address : std::span(addresses).first(return_addresses(addresses))) {
    // One byte back, since the call that never returns is the last instruction of `exit`.
    Dl_info symbol{};
    ::dladdr(reinterpret_cast<void*>(address - 1), &symbol);
    if (symbol.dli_sname && std::strcmp(symbol.dli_sname, "exit") == 0) return true;
  }
  return false;
}

[[gnu::destructor]] void note_final_cpu_time() {
  const TracerState* state = tracer_page.load(std::memory_order_acquire);
  if (!state || state->attach_state != AttachState::attached || Guard::has_stopped()) return;
  with_table([](AllocationTable& table) {
    table.file().at<trace::ProcessEntry>(table.file().own_process()).final_cpu_nanoseconds =
        nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
  });
}

}  // namespace

void mark_attached(trace::Api api) {
  with_locked_table(
      [&](AllocationTable& table) { table.file().header().attached[std::size_t(api)] = true; });
}

void report_caveat(trace::Caveat caveat) {
  with_locked_table(
      [&](AllocationTable& table) { table.file().header().caveats[std::size_t(caveat)] = true; });
}

void report_error(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  with_locked_table([&](AllocationTable& table) {
    auto& text = table.file().header().error_message;
    if (text[0] == '\0') std::vsnprintf(text.data(), text.size(), format, arguments);
  });
  va_end(arguments);
}

const trace::Header* trace_header() {
  const trace::Header* header = nullptr;
  with_table([&](AllocationTable& table) { header = &table.file().header(); });
  return header;
}

void record_allocation(trace::Api api, Allocation allocation) {
  with_table([&](AllocationTable& table) {
    const trace::Offset stack = capture_stack();
    const trace::Pool pool = calling_pool(stack);
    const bool is_unseen = is_cupy_unseen_in_this_thread(stack);
    table.file().lock();
    if (is_unseen)
      table.file().header().caveats[std::size_t(trace::Caveat::cupy_thread_unseen)] = true;
    allocation.creator = hash_combine(hash_combine(stack, ::pthread_self()), allocation.owner) | 1U;
    allocation.stack = table.entry_for({stack, allocation.device, trace::api_tier, pool, api});
    table.add(allocation);
    table.file().unlock();
  });
}

void record_graph_allocation(std::uint64_t address) {
  report_caveat(trace::Caveat::graph_allocates);
  with_locked_table([&](AllocationTable& table) {
    table.add({.key = key_of(HandleKind::pointer, address), .is_unsized = true});
  });
}

void record_array_allocation(const void* handle, std::uint64_t owner) {
  report_caveat(trace::Caveat::has_arrays);
  with_locked_table([&](AllocationTable& table) {
    table.add({.key = key_of(HandleKind::array, handle), .owner = owner, .is_unsized = true});
  });
}

void record_view(std::uint64_t key, std::uint64_t base, std::uint64_t bytes) {
  with_locked_table(
      [&](AllocationTable& table) { table.add_view({.key = key, .bytes = bytes, .base = base}); });
}

void record_retain(std::uint64_t key) {
  with_locked_table([&](AllocationTable& table) { table.retain(key); });
}

Allocation record_release(std::uint64_t key) {
  Allocation known;
  with_locked_table([&](AllocationTable& table) { known = table.release(key); });
  return known;
}

void undo_release(const Allocation& allocation) {
  if (allocation.key != 0)
    with_locked_table([&](AllocationTable& table) { table.add(allocation); });
}

void record_map(std::uint64_t address, std::uint64_t physical_key, std::uint64_t bytes) {
  with_locked_table([&](AllocationTable& table) {
    table.add_view(
        {.key = key_of(HandleKind::mapping, address), .bytes = bytes, .base = physical_key});
    pool_table().after_map(table, address, bytes);
  });
}

void record_unmap(std::uint64_t address, std::uint64_t bytes) {
  with_locked_table(
      [&](AllocationTable& table) { pool_table().before_unmap(table, address, bytes); });
  for (const std::uint64_t end = address + bytes; address < end;) {
    const Allocation mapping = record_release(key_of(HandleKind::mapping, address));
    if (mapping.bytes == 0) return;
    address += mapping.bytes;
  }
}

void record_destruction(std::uint64_t key) {
  with_locked_table([&](AllocationTable& table) { table.destroy(key); });
}

void record_owner_destruction(std::uint64_t owner) {
  if (owner != 0 && !is_exiting())
    with_locked_table([&](AllocationTable& table) { table.destroy_all_of(owner); });
}

void record_pool_allocation(const PoolBlock& block) {
  with_stack_and_table([&](trace::Offset stack, AllocationTable& table) {
    PoolTable& pools = pool_table();
    const std::int64_t rise =
        block.reserved < 0 ? 0
                           : pools.note_reserve(table, block.pool, block.device, block.reserved);
    // The reserve grew, so the block starts a new segment. `add` uses the traced size, if any.
    if (rise > 0)
      pools.add_segment(block.pool, block.address, std::max<std::uint64_t>(rise, block.bytes));
    pools.add(table, block, stack);
  });
}

void record_pool_free(const PoolBlock& block) {
  with_locked_table([&](AllocationTable& table) {
    if (block.reserved >= 0)
      pool_table().note_reserve(table, block.pool, block.device, block.reserved);
    pool_table().remove(table, block.key);
  });
}

void record_failure(trace::FailedAllocation failure, std::int64_t reserved) {
  with_stack_and_table([&](trace::Offset stack, AllocationTable& table) {
    if (reserved >= 0) pool_table().note_reserve(table, failure.pool, failure.device, reserved);
    if (failure.pool != trace::Pool::none)
      failure.empty_segment_bytes =
          pool_table().attribute_fragmentation(table, failure.pool, failure.device);
    failure.stack = stack;
    table.file().note_failure(failure);
  });
}

}  // namespace hiwater::inject
