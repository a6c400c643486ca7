#include "inject/gpu/cuda_graphs.hpp"

#include <pthread.h>

#include <atomic>

#include "inject/core/table.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

using cupti::Call;

/// A callback may not ask the driver, so this keeps the driver's own rule: a stream joins a capture
/// by waiting for an event that was recorded in it, and leaves when the first stream ends it.
class Captures {
 public:
  void begin(std::uint64_t stream) {
    locked([&] { add({stream, stream}); });
  }

  void end(std::uint64_t stream) {
    locked([&] {
      members_.sweep(
          [&](Member& member) { return member.first_stream == stream && remove(&member); });
    });
  }

  void record(std::uint64_t event, std::uint64_t stream) {
    if (size_ == 0) return;
    locked([&] {
      if (Member* earlier = members_.find(event)) remove(earlier);
      if (const Member* captured = members_.find(stream)) add({event, captured->first_stream});
    });
  }

  void wait(std::uint64_t stream, std::uint64_t event) {
    if (size_ == 0) return;
    locked([&] {
      if (const Member* captured = members_.find(event)) add({stream, captured->first_stream});
    });
  }

  bool include(std::uint64_t stream) {
    bool found = false;
    if (size_ > 0) locked([&] { found = members_.find(stream); });
    return found;
  }

 private:
  struct Member {
    std::uint64_t key;  // A stream or an event.
    std::uint64_t first_stream;
  };

  template <class Work>
  void locked(Work work) {
    ::pthread_mutex_lock(&mutex_);
    work();
    ::pthread_mutex_unlock(&mutex_);
  }

  void add(Member member) {
    if (member.key != 0 && !members_.find(member.key) && members_.put(member)) ++size_;
  }

  bool remove(Member* member) {
    members_.erase(member);
    --size_;
    return true;
  }

  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  Table<Member> members_{};
  std::atomic<int> size_;
};

constinit Captures captures;

bool is_per_thread(Call call) {
  switch (call) {
    case Call::allocate_async_per_thread:
    case Call::allocate_from_pool_per_thread:
    case Call::begin_capture_per_thread:
    case Call::begin_capture_to_graph_per_thread:
    case Call::end_capture_per_thread:
    case Call::record_event_per_thread:
    case Call::record_event_with_flags_per_thread:
    case Call::wait_for_event_per_thread: return true;
    default: return false;
  }
}

/// Each thread's default stream is another, under the same handle.
std::uint64_t stream_key(Call call, std::uint64_t handle) {
  const bool is_own = handle == cupti::threads_own_stream || (handle == 0 && is_per_thread(call));
  return is_own ? ::pthread_self() : handle;
}

void add_node(const cupti::AnyNode& node) {
  using Type = cupti::AnyNode::Type;
  if (node.type == Type::allocation) graph_allocated(node.allocation.address);
  if (node.type == Type::free) released(key_of(Space::pointer, node.freed_address));
}

}  // namespace

void follow_graphs(Call call, const cupti::CallData& data) {
  const auto first_stream = [&] { return stream_key(call, data.as<std::uint64_t>()); };
  // One that was invalidated ends with an error.
  if (call == Call::end_capture || call == Call::end_capture_per_thread)
    captures.end(first_stream());
  if (*data.result != 0) return;
  switch (call) {
    case Call::begin_capture:
    case Call::begin_capture_per_thread:
    case Call::begin_capture_to_graph:
    case Call::begin_capture_to_graph_per_thread: return captures.begin(first_stream());
    case Call::record_event_with_flags:
    case Call::record_event_with_flags_per_thread:
      if (data.as<cupti::RecordEvent>().flags != 0) return;
      [[fallthrough]];
    case Call::record_event:
    case Call::record_event_per_thread: {
      const auto& record = data.as<cupti::RecordEvent>();
      return captures.record(record.event, stream_key(call, record.stream));
    }
    case Call::wait_for_event:
    case Call::wait_for_event_per_thread:
      return captures.wait(first_stream(), data.as<cupti::WaitForEvent>().event);
    case Call::add_allocation_node:
      return graph_allocated(data.as<cupti::AddNode<const cupti::AllocationNode*>>().node->address);
    case Call::add_free_node:
      released(key_of(Space::pointer, data.as<cupti::AddNode<std::uint64_t>>().node));
      return;
    case Call::add_node: return add_node(*data.as<cupti::AddNode<const cupti::AnyNode*>>().node);
    case Call::add_node_with_edges:
      return add_node(*data.as<cupti::AddNode<const cupti::AnyNode*, 5>>().node);
    default: return;
  }
}

bool is_under_capture(Call call, const cupti::CallData& data) {
  const bool from_pool =
      call == Call::allocate_from_pool || call == Call::allocate_from_pool_per_thread;
  return captures.include(stream_key(call, from_pool ? data.as<cupti::AllocateFromPool>().stream
                                                     : data.as<cupti::AllocateAsync>().stream));
}

}  // namespace hiwater::inject
