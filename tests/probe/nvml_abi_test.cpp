#include "probe/gpu/nvml_abi.hpp"

#include <gtest/gtest.h>
#include <nvml.h>

#include "support/same_layout.hpp"

namespace hiwater::nvml {
namespace {

TEST(NvmlDeclarations, HaveTheLayoutOfNvidiasHeader) {
  EXPECT_EQ(sizeof(MemoryV1), sizeof(nvmlMemory_t));
  EXPECT_SAME_FIELD(MemoryV1, total, nvmlMemory_t, total);
  EXPECT_SAME_FIELD(MemoryV1, free, nvmlMemory_t, free);
  EXPECT_SAME_FIELD(MemoryV1, used, nvmlMemory_t, used);
  EXPECT_EQ(struct_version<MemoryV2>(2), nvmlMemory_v2);
  EXPECT_SAME_FIELD(MemoryV2, total, nvmlMemory_v2_t, total);
  EXPECT_SAME_FIELD(MemoryV2, reserved, nvmlMemory_v2_t, reserved);
  EXPECT_SAME_FIELD(MemoryV2, free, nvmlMemory_v2_t, free);
  EXPECT_SAME_FIELD(MemoryV2, used, nvmlMemory_v2_t, used);
  EXPECT_EQ(sizeof(ProcessV1), sizeof(nvmlProcessInfo_v1_t));
  EXPECT_SAME_FIELD(ProcessV1, used_memory, nvmlProcessInfo_v1_t, usedGpuMemory);
  EXPECT_EQ(sizeof(ProcessV2), sizeof(nvmlProcessInfo_v2_t));
  EXPECT_SAME_FIELD(ProcessV2, used_memory, nvmlProcessInfo_v2_t, usedGpuMemory);
  EXPECT_EQ(sizeof(Utilization), sizeof(nvmlUtilization_t));
  EXPECT_SAME_FIELD(Utilization, memory, nvmlUtilization_t, memory);
  EXPECT_EQ(struct_version<Temperature>(1), nvmlTemperature_v1);
  EXPECT_SAME_FIELD(Temperature, celsius, nvmlTemperature_t, temperature);
  EXPECT_EQ(sizeof(PciInfo), sizeof(nvmlPciInfo_t));
  EXPECT_SAME_FIELD(PciInfo, domain, nvmlPciInfo_t, domain);
  EXPECT_SAME_FIELD(PciInfo, bus, nvmlPciInfo_t, bus);
  EXPECT_SAME_FIELD(PciInfo, device, nvmlPciInfo_t, device);
}

TEST(NvmlDeclarations, HaveTheConstantsOfNvidiasHeader) {
  EXPECT_SAME_CONSTANT(Code::not_supported, NVML_ERROR_NOT_SUPPORTED);
  EXPECT_SAME_CONSTANT(Code::no_permission, NVML_ERROR_NO_PERMISSION);
  EXPECT_SAME_CONSTANT(Code::not_found, NVML_ERROR_NOT_FOUND);
  EXPECT_SAME_CONSTANT(Code::insufficient_size, NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_SAME_CONSTANT(Code::driver_not_loaded, NVML_ERROR_DRIVER_NOT_LOADED);
  EXPECT_SAME_CONSTANT(Code::function_not_found, NVML_ERROR_FUNCTION_NOT_FOUND);
  EXPECT_SAME_CONSTANT(Code::gpu_is_lost, NVML_ERROR_GPU_IS_LOST);
  EXPECT_SAME_CONSTANT(Code::reset_required, NVML_ERROR_RESET_REQUIRED);
  EXPECT_SAME_CONSTANT(Code::blocked_by_system, NVML_ERROR_OPERATING_SYSTEM);
  EXPECT_SAME_CONSTANT(Code::version_mismatch, NVML_ERROR_LIB_RM_VERSION_MISMATCH);
  EXPECT_SAME_CONSTANT(Code::gpu_not_found, NVML_ERROR_GPU_NOT_FOUND);
  EXPECT_SAME_CONSTANT(value_not_available, NVML_VALUE_NOT_AVAILABLE);
  EXPECT_SAME_CONSTANT(text_buffer_size, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
  EXPECT_SAME_CONSTANT(mig_enabled, NVML_DEVICE_MIG_ENABLE);
  EXPECT_SAME_CONSTANT(core_clock, NVML_CLOCK_GRAPHICS);
  EXPECT_SAME_CONSTANT(memory_clock, NVML_CLOCK_MEM);
  EXPECT_SAME_CONSTANT(throttle_reasons[0].bit, nvmlClocksEventReasonSwPowerCap);
  EXPECT_SAME_CONSTANT(throttle_reasons[3].bit, nvmlClocksEventReasonSwThermalSlowdown);
}

}  // namespace
}  // namespace hiwater::nvml
