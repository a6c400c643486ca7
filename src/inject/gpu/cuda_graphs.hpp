#pragma once

// Tracks CUDA graphs: which streams are being captured, and the memory nodes that a program adds
// through the graph API.

#include <array>

#include "inject/gpu/cupti_abi.hpp"

namespace hiwater::inject {

constexpr std::array graph_calls{cupti::Call::begin_capture,
                                 cupti::Call::begin_capture_per_thread,
                                 cupti::Call::begin_capture_to_graph,
                                 cupti::Call::begin_capture_to_graph_per_thread,
                                 cupti::Call::end_capture,
                                 cupti::Call::end_capture_per_thread,
                                 cupti::Call::record_event,
                                 cupti::Call::record_event_per_thread,
                                 cupti::Call::record_event_with_flags,
                                 cupti::Call::record_event_with_flags_per_thread,
                                 cupti::Call::wait_for_event,
                                 cupti::Call::wait_for_event_per_thread,
                                 cupti::Call::add_allocation_node,
                                 cupti::Call::add_free_node,
                                 cupti::Call::add_node,
                                 cupti::Call::add_node_with_edges,
                                 cupti::Call::add_node_v3,
                                 cupti::Call::begin_recapture,
                                 cupti::Call::begin_recapture_per_thread};

/// Call it on exit from any driver call, failed or not. It ignores all but `graph_calls`.
void trace_graph_call(cupti::Call call, const cupti::CallData& data);

/// Whether a stream-ordered allocation was captured, and so only added a node to a graph.
bool is_under_capture(cupti::Call call, const cupti::CallData& data);

}  // namespace hiwater::inject
