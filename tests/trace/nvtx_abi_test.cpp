#include "inject/ranges/nvtx_abi.hpp"

#include <gtest/gtest.h>
#include <nvtx3/nvToolsExt.h>

#include "support/same_layout.hpp"

namespace hiwater::nvtx {
namespace {

TEST(NvtxDeclarations, MatchNvidiasHeaders) {
  EXPECT_EQ(sizeof(EventAttributes), sizeof(nvtxEventAttributes_t));
  EXPECT_EQ(offsetof(EventAttributes, message_type), offsetof(nvtxEventAttributes_t, messageType));
  EXPECT_EQ(offsetof(EventAttributes, message), offsetof(nvtxEventAttributes_t, message));
  EXPECT_EQ(offsetof(Callbacks, function_table),
            offsetof(NvtxExportTableCallbacks, GetModuleFunctionTable));
  EXPECT_SAME_CONSTANT(EventAttributes::MessageType::ascii, NVTX_MESSAGE_TYPE_ASCII);
  EXPECT_SAME_CONSTANT(EventAttributes::MessageType::registered, NVTX_MESSAGE_TYPE_REGISTERED);
  EXPECT_SAME_CONSTANT(callbacks_table, NVTX_ETID_CALLBACKS);
  EXPECT_SAME_CONSTANT(Module::core, NVTX_CB_MODULE_CORE);
  EXPECT_SAME_CONSTANT(Module::domains, NVTX_CB_MODULE_CORE2);
  EXPECT_SAME_CONSTANT(start_ex, NVTX_CBID_CORE_RangeStartEx);
  EXPECT_SAME_CONSTANT(push_ex, NVTX_CBID_CORE_RangePushEx);
  EXPECT_SAME_CONSTANT(pop, NVTX_CBID_CORE_RangePop);
  EXPECT_SAME_CONSTANT(domain_start, NVTX_CBID_CORE2_DomainRangeStartEx);
  EXPECT_SAME_CONSTANT(domain_pop, NVTX_CBID_CORE2_DomainRangePop);
  EXPECT_SAME_CONSTANT(register_ascii, NVTX_CBID_CORE2_DomainRegisterStringA);
  EXPECT_SAME_CONSTANT(create_wide, NVTX_CBID_CORE2_DomainCreateW);
}

}  // namespace
}  // namespace hiwater::nvtx
