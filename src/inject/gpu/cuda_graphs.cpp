#include "inject/gpu/cuda_graphs.hpp"

#include <pthread.h>

#include <atomic>

#include "inject/core/table.hpp"
#include "inject/gpu/recorder.hpp"

namespace hiwater::inject {
namespace {

using cupti::Call;

/// The streams and events that are part of a capture. A CUPTI callback may not call the driver, so
/// this repeats the driver's rule: a stream joins a capture by waiting for an event that was
/// recorded in it, and leaves when the origin stream ends the capture.
class StreamCaptures {
 public:
  void begin(std::uint64_t stream) {
    locked([&] { add({stream, stream}); });
  }

  void end(std::uint64_t stream) {
    locked([&] {
      members_.sweep(
          [&](Member& member) { return member.origin_stream == stream && remove(&member); });
    });
  }

  void record(std::uint64_t event, std::uint64_t stream) {
    if (size_ == 0) return;
    locked([&] {
      if (Member* earlier = members_.find(event)) remove(earlier);
      if (const Member* captured = members_.find(stream)) add({event, captured->origin_stream});
    });
  }

  void wait(std::uint64_t stream, std::uint64_t event) {
    if (size_ == 0) return;
    locked([&] {
      if (const Member* captured = members_.find(event)) add({stream, captured->origin_stream});
    });
  }

  bool contains(std::uint64_t stream) {
    bool found = false;
    if (size_ > 0) locked([&] { found = members_.find(stream); });
    return found;
  }

 private:
  struct Member {
    std::uint64_t key;  // A stream or an event.
    std::uint64_t origin_stream;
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

constinit StreamCaptures stream_captures;

bool is_per_thread(Call call) {
  switch (call) {
    case Call::allocate_async_per_thread:
    case Call::allocate_from_pool_per_thread:
    case Call::begin_capture_per_thread:
    case Call::begin_capture_to_graph_per_thread:
    case Call::begin_recapture_per_thread:
    case Call::end_capture_per_thread:
    case Call::record_event_per_thread:
    case Call::record_event_with_flags_per_thread:
    case Call::wait_for_event_per_thread: return true;
    default: return false;
  }
}

/// Every thread has its own default stream under the same handle, so the thread's id is the key.
std::uint64_t stream_key(Call call, std::uint64_t handle) {
  const bool is_thread_default =
      handle == cupti::per_thread_stream || (handle == 0 && is_per_thread(call));
  return is_thread_default ? ::pthread_self() : handle;
}

void record_graph_node(const cupti::AnyNode& node) {
  using Type = cupti::AnyNode::Type;
  if (node.type == Type::allocation) record_graph_allocation(node.allocation.address);
  if (node.type == Type::free) record_release(key_of(HandleKind::pointer, node.freed_address));
}

}  // namespace

void trace_graph_call(Call call, const cupti::CallData& data) {
  const auto stream_argument = [&] { return stream_key(call, data.as<std::uint64_t>()); };
  // An invalidated capture ends too, though the call returns an error.
  if (call == Call::end_capture || call == Call::end_capture_per_thread)
    stream_captures.end(stream_argument());
  if (*data.result != 0) return;
  switch (call) {
    case Call::begin_recapture:
    case Call::begin_recapture_per_thread:
    case Call::begin_capture:
    case Call::begin_capture_per_thread:
    case Call::begin_capture_to_graph:
    case Call::begin_capture_to_graph_per_thread: return stream_captures.begin(stream_argument());
    case Call::record_event_with_flags:
    case Call::record_event_with_flags_per_thread:
      if (data.as<cupti::RecordEvent>().flags != 0) return;
      [[fallthrough]];
    case Call::record_event:
    case Call::record_event_per_thread: {
      const auto& record = data.as<cupti::RecordEvent>();
      return stream_captures.record(record.event, stream_key(call, record.stream));
    }
    case Call::wait_for_event:
    case Call::wait_for_event_per_thread:
      return stream_captures.wait(stream_argument(), data.as<cupti::WaitForEvent>().event);
    case Call::add_allocation_node:
      return record_graph_allocation(
          data.as<cupti::AddNode<const cupti::AllocationNode*>>().node->address);
    case Call::add_free_node:
      record_release(key_of(HandleKind::pointer, data.as<cupti::AddNode<std::uint64_t>>().node));
      return;
    case Call::add_node:
      return record_graph_node(*data.as<cupti::AddNode<const cupti::AnyNode*>>().node);
    case Call::add_node_with_edges:
    case Call::add_node_v3:
      return record_graph_node(*data.as<cupti::AddNode<const cupti::AnyNode*, 5>>().node);
    default: return;
  }
}

bool is_under_capture(Call call, const cupti::CallData& data) {
  const bool from_pool =
      call == Call::allocate_from_pool || call == Call::allocate_from_pool_per_thread;
  return stream_captures.contains(stream_key(call, from_pool
                                                       ? data.as<cupti::AllocateFromPool>().stream
                                                       : data.as<cupti::AllocateAsync>().stream));
}

}  // namespace hiwater::inject
