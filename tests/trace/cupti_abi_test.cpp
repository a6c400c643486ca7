#include "inject/gpu/cupti_abi.hpp"

#include <cupti.h>
#include <gtest/gtest.h>

#include "support/same_layout.hpp"

namespace hiwater::cupti {
namespace {

TEST(CuptiDeclarations, HaveTheNumbersOfNvidiasHeaders) {
  EXPECT_SAME_CONSTANT(Call::allocate, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2);
  EXPECT_SAME_CONSTANT(Call::allocate_pitched, CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2);
  EXPECT_SAME_CONSTANT(Call::allocate_managed, CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged);
  EXPECT_SAME_CONSTANT(Call::allocate_async, CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync);
  EXPECT_SAME_CONSTANT(Call::allocate_async_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz);
  EXPECT_SAME_CONSTANT(Call::allocate_from_pool, CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync);
  EXPECT_SAME_CONSTANT(Call::allocate_from_pool_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz);
  EXPECT_SAME_CONSTANT(Call::free, CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2);
  EXPECT_SAME_CONSTANT(Call::free_async, CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync);
  EXPECT_SAME_CONSTANT(Call::free_async_per_thread, CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz);
  EXPECT_SAME_CONSTANT(Call::create_physical, CUPTI_DRIVER_TRACE_CBID_cuMemCreate);
  EXPECT_SAME_CONSTANT(Call::retain_physical, CUPTI_DRIVER_TRACE_CBID_cuMemRetainAllocationHandle);
  EXPECT_SAME_CONSTANT(Call::release_physical, CUPTI_DRIVER_TRACE_CBID_cuMemRelease);
  EXPECT_SAME_CONSTANT(Call::map, CUPTI_DRIVER_TRACE_CBID_cuMemMap);
  EXPECT_SAME_CONSTANT(Call::unmap, CUPTI_DRIVER_TRACE_CBID_cuMemUnmap);
  EXPECT_SAME_CONSTANT(Call::create_array, CUPTI_DRIVER_TRACE_CBID_cuArrayCreate_v2);
  EXPECT_SAME_CONSTANT(Call::create_3d_array, CUPTI_DRIVER_TRACE_CBID_cuArray3DCreate_v2);
  EXPECT_SAME_CONSTANT(Call::create_mipmapped_array,
                       CUPTI_DRIVER_TRACE_CBID_cuMipmappedArrayCreate);
  EXPECT_SAME_CONSTANT(Call::destroy_array, CUPTI_DRIVER_TRACE_CBID_cuArrayDestroy);
  EXPECT_SAME_CONSTANT(Call::destroy_mipmapped_array,
                       CUPTI_DRIVER_TRACE_CBID_cuMipmappedArrayDestroy);
  EXPECT_SAME_CONSTANT(Call::begin_capture, CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
  EXPECT_SAME_CONSTANT(Call::begin_capture_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz);
  EXPECT_SAME_CONSTANT(Call::begin_capture_to_graph,
                       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph);
  EXPECT_SAME_CONSTANT(Call::begin_capture_to_graph_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz);
  EXPECT_SAME_CONSTANT(Call::end_capture, CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
  EXPECT_SAME_CONSTANT(Call::end_capture_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz);
  EXPECT_SAME_CONSTANT(Location::Type::device, CU_MEM_LOCATION_TYPE_DEVICE);
  EXPECT_SAME_CONSTANT(Call::create_pool, CUPTI_DRIVER_TRACE_CBID_cuMemPoolCreate);
  EXPECT_SAME_CONSTANT(Call::get_default_pool, CUPTI_DRIVER_TRACE_CBID_cuMemGetDefaultMemPool);
  EXPECT_SAME_CONSTANT(Call::get_pool, CUPTI_DRIVER_TRACE_CBID_cuMemGetMemPool);
  EXPECT_SAME_CONSTANT(not_initialized, CUPTI_ERROR_NOT_INITIALIZED);
  EXPECT_SAME_CONSTANT(Domain::driver, CUPTI_CB_DOMAIN_DRIVER_API);
  EXPECT_SAME_CONSTANT(Domain::resource, CUPTI_CB_DOMAIN_RESOURCE);
  EXPECT_SAME_CONSTANT(CallData::Site::exit, CUPTI_API_EXIT);
  EXPECT_SAME_CONSTANT(multiple_subscribers, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  EXPECT_SAME_CONSTANT(context_destroy_starting, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

// NOLINTBEGIN(bugprone-sizeof-expression)
TEST(CuptiDeclarations, HaveTheLayoutOfNvidiasHeaders) {
  EXPECT_SAME_CONSTANT(driver_out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(offsetof(MemoryProperties, location.id), offsetof(CUmemAllocationProp, location.id));
  EXPECT_SAME_FIELD(MemoryProperties, location, CUmemPoolProps, location);
  EXPECT_SAME_FIELD(CreatePool, properties, cuMemPoolCreate_params, poolProps);
  EXPECT_SAME_FIELD(GetPool, location, cuMemGetDefaultMemPool_params, location);
  EXPECT_SAME_FIELD(GetPool, location, cuMemGetMemPool_params, location);
  static_assert(std::is_same_v<decltype(cuptiGetDeviceId), CUptiResult(CUcontext, std::uint32_t*)>);
  EXPECT_SAME_FIELD(CallData, site, CUpti_CallbackData, callbackSite);
  EXPECT_SAME_FIELD(CallData, parameters, CUpti_CallbackData, functionParams);
  EXPECT_SAME_FIELD(CallData, result, CUpti_CallbackData, functionReturnValue);
  EXPECT_SAME_FIELD(CallData, context, CUpti_CallbackData, context);
  EXPECT_SAME_FIELD(ResourceData, context, CUpti_ResourceData, context);
  EXPECT_SAME_FIELD(Allocate, address, cuMemAlloc_v2_params, dptr);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemAlloc_v2_params, bytesize);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemAllocManaged_params, bytesize);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemAllocAsync_params, bytesize);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemAllocAsync_ptsz_params, bytesize);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemAllocFromPoolAsync_params, bytesize);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemAllocFromPoolAsync_ptsz_params, bytesize);
  EXPECT_SAME_FIELD(Allocate, bytes, cuMemCreate_params, size);
  EXPECT_SAME_FIELD(Allocate, address, cuMemRetainAllocationHandle_params, handle);
  EXPECT_SAME_FIELD(CreatePhysical, properties, cuMemCreate_params, prop);
  EXPECT_EQ(offsetof(MemoryProperties, location), offsetof(CUmemAllocationProp, location.type));
  EXPECT_SAME_FIELD(AllocatePitched, pitch, cuMemAllocPitch_v2_params, pPitch);
  EXPECT_SAME_FIELD(AllocatePitched, height, cuMemAllocPitch_v2_params, Height);
  EXPECT_SAME_FIELD(Range, address, cuMemFree_v2_params, dptr);
  EXPECT_SAME_FIELD(Range, address, cuMemFreeAsync_params, dptr);
  EXPECT_SAME_FIELD(Range, address, cuMemRelease_params, handle);
  EXPECT_SAME_FIELD(Range, bytes, cuMemUnmap_params, size);
  EXPECT_SAME_FIELD(Map, handle, cuMemMap_params, handle);
  EXPECT_EQ(sizes_in(static_cast<Subscribe*>(nullptr)), sizes_in(decltype(&cuptiSubscribe){}));
  EXPECT_EQ(sizes_in(static_cast<SubscribeV2*>(nullptr)), sizes_in(decltype(&cuptiSubscribe_v2){}));
  EXPECT_SAME_FIELD(SubscriberParameters, name, CUpti_SubscriberParams, subscriberName);
  EXPECT_SAME_FIELD(SubscriberParameters, others_name_size, CUpti_SubscriberParams,
                    oldSubscriberSize);
  EXPECT_EQ(sizes_in(static_cast<EnableCallback*>(nullptr)),
            sizes_in(decltype(&cuptiEnableCallback){}));
}

TEST(CuptiDeclarations, DescribeGraphsAsNvidiasHeadersDo) {
  EXPECT_SAME_CONSTANT(Call::record_event, CUPTI_DRIVER_TRACE_CBID_cuEventRecord);
  EXPECT_SAME_CONSTANT(Call::record_event_per_thread, CUPTI_DRIVER_TRACE_CBID_cuEventRecord_ptsz);
  EXPECT_SAME_CONSTANT(Call::record_event_with_flags,
                       CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags);
  EXPECT_SAME_CONSTANT(Call::record_event_with_flags_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags_ptsz);
  EXPECT_SAME_CONSTANT(Call::wait_for_event, CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent);
  EXPECT_SAME_CONSTANT(Call::wait_for_event_per_thread,
                       CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent_ptsz);
  EXPECT_SAME_CONSTANT(Call::add_allocation_node, CUPTI_DRIVER_TRACE_CBID_cuGraphAddMemAllocNode);
  EXPECT_SAME_CONSTANT(Call::add_free_node, CUPTI_DRIVER_TRACE_CBID_cuGraphAddMemFreeNode);
  EXPECT_SAME_CONSTANT(Call::add_node, CUPTI_DRIVER_TRACE_CBID_cuGraphAddNode);
  EXPECT_SAME_CONSTANT(Call::add_node_with_edges, CUPTI_DRIVER_TRACE_CBID_cuGraphAddNode_v2);
  EXPECT_SAME_CONSTANT(AnyNode::Type::allocation, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  EXPECT_SAME_CONSTANT(AnyNode::Type::free, CU_GRAPH_NODE_TYPE_MEM_FREE);
  EXPECT_EQ(reinterpret_cast<CUstream>(per_thread_stream), CU_STREAM_PER_THREAD);
  EXPECT_SAME_FIELD(AllocateAsync, stream, cuMemAllocAsync_params, hStream);
  EXPECT_SAME_FIELD(AllocateFromPool, stream, cuMemAllocFromPoolAsync_params, hStream);
  EXPECT_SAME_FIELD(RecordEvent, stream, cuEventRecord_params, hStream);
  EXPECT_SAME_FIELD(RecordEvent, flags, cuEventRecordWithFlags_params, flags);
  EXPECT_SAME_FIELD(WaitForEvent, event, cuStreamWaitEvent_params, hEvent);
  EXPECT_SAME_FIELD(AllocationNode, address, CUDA_MEM_ALLOC_NODE_PARAMS, dptr);
  EXPECT_SAME_FIELD(AnyNode, allocation, CUgraphNodeParams, alloc);
  EXPECT_SAME_FIELD(AnyNode, freed_address, CUgraphNodeParams, free);
  using AddNodeWithEdges = AddNode<void*, 5>;
  EXPECT_SAME_FIELD(AddNode<void*>, node, cuGraphAddMemAllocNode_params, nodeParams);
  EXPECT_SAME_FIELD(AddNode<void*>, node, cuGraphAddMemFreeNode_params, dptr);
  EXPECT_SAME_FIELD(AddNode<void*>, node, cuGraphAddNode_params, nodeParams);
  EXPECT_SAME_FIELD(AddNodeWithEdges, node, cuGraphAddNode_v2_params, nodeParams);
}
// NOLINTEND(bugprone-sizeof-expression)

}  // namespace
}  // namespace hiwater::cupti
