#include "inject/gpu/recorder.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "inject/core/call_stack.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/own_file.hpp"
#include "inject/core/sandbox.hpp"
#include "inject/gpu/pool_table.hpp"
#include "phases/file_access.hpp"
#include "phases/phases.hpp"

namespace hiwater::inject {
namespace {

enum class Attachment { fresh, attaching, attached, failed };

/// On a page that the kernel zeroes in a forked child, which so starts afresh with no handler,
/// however it was forked and whatever locks other threads held.
struct Process {
  pid_t unwiped_of;  ///< gVisor cannot do that. There, a child knows its parent's page by this.
  std::atomic<Attachment> attachment;
  AllocationTable books;
  PoolTable pools;
};

Process* this_process() {
  static std::atomic<Process*> page;
  Process* known = page.load(std::memory_order_acquire);
  if (known && (known->unwiped_of == 0 || known->unwiped_of == ::getpid())) return known;
  void* fresh =
      ::mmap(nullptr, sizeof(Process), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (fresh == MAP_FAILED) return nullptr;
  auto* own = static_cast<Process*>(fresh);
  if (::madvise(own, sizeof(Process), MADV_WIPEONFORK) != 0) own->unwiped_of = ::getpid();
  if (!page.compare_exchange_strong(known, own)) ::munmap(own, sizeof(Process));
  return page;
}

AllocationTable* attached_books() {
  Process* process = this_process();
  if (!process) {
    mark_dropped(ENOMEM);
    return nullptr;
  }
  if (process->attachment.load(std::memory_order_acquire) == Attachment::attached)
    return &process->books;
  if (Attachment fresh = Attachment::fresh;
      process->attachment.compare_exchange_strong(fresh, Attachment::attaching)) {
    process->attachment =
        process->books.file().attach() ? Attachment::attached : Attachment::failed;
  }
  while (process->attachment == Attachment::attaching) ::sched_yield();
  return process->attachment == Attachment::attached ? &process->books : nullptr;
}

template <class Work>
void with_books(Work work) {
  check_for_a_sandbox();  // Another library's constructor may come before ours.
  const Guard guard;
  if (guard) {
    if (AllocationTable* books = attached_books()) work(*books);
  } else if (!Guard::has_stopped()) {
    mark_dropped(EDEADLK);
  } else if (trace::Header* header = header_for_a_sandbox()) {
    header->has_sandboxed_user = true;
  }
}

template <class Work>
void with_locked_books(Work work) {
  with_books([&](AllocationTable& books) {
    books.file().lock();
    work(books);
    books.file().unlock();
  });
}

/// The stack is taken before the lock, which all processes share.
template <class Work>
void with_stack_and_books(Work work) {
  with_books([&](AllocationTable& books) {
    const trace::Offset stack = capture_stack();
    books.file().lock();
    work(stack, books);
    books.file().unlock();
  });
}

PoolTable& pool_books() { return this_process()->pools; }

/// Whether this thread is inside `exit`, running the program's exit handlers.
bool is_exiting() {
  const Guard guard;
  if (!guard) return false;
  std::array<std::uintptr_t, 128> addresses;
  for (const std::uintptr_t address : std::span(addresses).first(return_addresses(addresses))) {
    // One byte back, since the call that never returns is the last instruction of `exit`.
    Dl_info place{};
    ::dladdr(reinterpret_cast<void*>(address - 1), &place);
    if (place.dli_sname && std::strcmp(place.dli_sname, "exit") == 0) return true;
  }
  return false;
}

[[gnu::constructor]] void at_load() {
  check_for_a_sandbox();
  if (Guard::has_stopped()) phases::stop();
  phases::call_with_files = [](void (*function)(void*), void* argument) {
    const Guard guard;
    if (!Guard::has_stopped()) call_with_own_descriptors(function, argument);
  };
}

}  // namespace

void before_seccomp_filter() {
  phases::stop();
  header_for_a_sandbox();
}

/// This library uses no signal.
void before_signal_call(long /*number*/, long /*first*/, long /*second*/) {}

void announce(trace::Api api) {
  with_locked_books(
      [&](AllocationTable& books) { books.file().header().attached[std::size_t(api)] = true; });
}

void report(trace::Caveat caveat) {
  with_locked_books(
      [&](AllocationTable& books) { books.file().header().caveats[std::size_t(caveat)] = true; });
}

void report_trouble(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  with_locked_books([&](AllocationTable& books) {
    auto& text = books.file().header().trouble;
    if (text[0] == '\0') std::vsnprintf(text.data(), text.size(), format, arguments);
  });
  va_end(arguments);
}

const trace::Header* settings() {
  const trace::Header* header = nullptr;
  with_books([&](AllocationTable& books) { header = &books.file().header(); });
  return header;
}

void allocated(trace::Api api, Allocation allocation) {
  with_stack_and_books([&](trace::Offset stack, AllocationTable& books) {
    allocation.maker = mixed(mixed(stack, ::pthread_self()), allocation.owner) | 1U;
    allocation.stack =
        books.entry_for({stack, allocation.device, trace::of_api, calling_pool, api});
    books.add(allocation);
  });
}

void graph_allocated(std::uint64_t address) {
  report(trace::Caveat::graph_allocates);
  with_locked_books([&](AllocationTable& books) {
    books.add({.key = key_of(Space::pointer, address), .is_unsized = true});
  });
}

void array_allocated(const void* handle, std::uint64_t owner) {
  report(trace::Caveat::has_arrays);
  with_locked_books([&](AllocationTable& books) {
    books.add({.key = key_of(Space::array, handle), .owner = owner, .is_unsized = true});
  });
}

void viewed(std::uint64_t key, std::uint64_t base, std::uint64_t bytes) {
  with_locked_books(
      [&](AllocationTable& books) { books.add_view({.key = key, .bytes = bytes, .base = base}); });
}

void retained(std::uint64_t key) {
  with_locked_books([&](AllocationTable& books) { books.retain(key); });
}

Allocation released(std::uint64_t key) {
  Allocation known;
  with_locked_books([&](AllocationTable& books) { known = books.release(key); });
  return known;
}

void unreleased(const Allocation& allocation) {
  if (allocation.key != 0)
    with_locked_books([&](AllocationTable& books) { books.add(allocation); });
}

void unmapped(std::uint64_t address, std::uint64_t bytes) {
  for (const std::uint64_t end = address + bytes; address < end;) {
    const Allocation mapping = released(key_of(Space::mapping, address));
    if (mapping.bytes == 0) return;
    address += mapping.bytes;
  }
}

void destroyed(std::uint64_t key) {
  with_locked_books([&](AllocationTable& books) { books.destroy(key); });
}

void owner_ended(std::uint64_t owner) {
  if (owner != 0 && !is_exiting())
    with_locked_books([&](AllocationTable& books) { books.destroy_all_of(owner); });
}

void block_allocated(const PoolBlock& block) {
  with_stack_and_books([&](trace::Offset stack, AllocationTable& books) {
    PoolTable& pools = pool_books();
    const std::int64_t rise =
        block.reserved < 0 ? 0
                           : pools.note_reserve(books, block.pool, block.device, block.reserved);
    // The block starts a new segment. If the API is traced, its own size for that replaces this.
    if (rise > 0) pools.add_segment(block.address, std::max<std::uint64_t>(rise, block.bytes));
    pools.add(books, block, stack);
  });
}

void block_freed(const PoolBlock& block) {
  with_locked_books([&](AllocationTable& books) {
    if (block.reserved >= 0)
      pool_books().note_reserve(books, block.pool, block.device, block.reserved);
    pool_books().remove(books, block.key);
  });
}

void allocation_failed(const trace::FailedAllocation& failure, std::int64_t reserved) {
  with_stack_and_books([&](trace::Offset stack, AllocationTable& books) {
    if (reserved >= 0) pool_books().note_reserve(books, failure.pool, failure.device, reserved);
    if (failure.pool != trace::Pool::none)
      pool_books().find_pinned(books, failure.pool, failure.device);
    trace::FailedAllocation placed = failure;
    placed.stack = stack;
    books.file().note_failure(placed);
  });
}

}  // namespace hiwater::inject
