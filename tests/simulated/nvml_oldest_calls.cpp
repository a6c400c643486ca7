// What a driver of 2018 exports. NVIDIA's header checks every signature.

#include <cstdio>

#include "nvml_state.hpp"

using namespace simulated;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* nvmlErrorString(nvmlReturn_t) { return "simulated error"; }

nvmlReturn_t nvmlInit_v2() {
  const nvmlReturn_t code = enter("", "init");
  if (code == NVML_SUCCESS) note(".sessions", "init");
  return code;
}
nvmlReturn_t nvmlInitWithFlags(unsigned) { return nvmlInit_v2(); }
nvmlReturn_t nvmlShutdown() {
  note(".sessions", "shutdown");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* buffer, unsigned size) {
  return text(nullptr, "driver", buffer, size);
}
nvmlReturn_t nvmlSystemGetNVMLVersion(char* buffer, unsigned size) {
  return text(nullptr, "library", buffer, size);
}
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) { return number(nullptr, "count", count); }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  *device = handle_of(index);
  return enter(place_of(*device), "handle");
}
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned* index) {
  *index = std::stoi(place_of(device));
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* buffer, unsigned size) {
  return text(device, "name", buffer, size);
}
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* buffer, unsigned size) {
  return text(device, "uuid", buffer, size);
}
nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  *pci = {};
  const nvmlReturn_t code = number(device, "bus", &pci->bus);
  std::snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", pci->bus);
  return code;
}
nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  *minor = 0;
  return number(device, "capability", major);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  unsigned long long reserved = 0;
  if (const nvmlReturn_t code = number(device, "used", &memory->used)) return code;
  number(device, "total", &memory->total);
  number(device, "reserved", &reserved);
  memory->used += reserved;
  memory->free = memory->total - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates) {
  note(".polls", place_of(device));
  number(device, "memory_util", &rates->memory);
  return number(device, "util", &rates->gpu);
}
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts) {
  return number(device, "milliwatts", milliwatts);
}
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* milliwatts) {
  return number(device, "limit_milliwatts", milliwatts);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* mhz) {
  return number(device, type == NVML_CLOCK_MEM ? "memory_mhz" : "core_mhz", mhz);
}
nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t,
                                      unsigned* celsius) {
  return number(device, "celsius", celsius);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long* bits) {
  return number(device, "throttle", bits);
}
nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t, unsigned*) { return NVML_ERROR_NOT_SUPPORTED; }
nvmlReturn_t nvmlDeviceGetEncoderUtilization(nvmlDevice_t, unsigned*, unsigned*) {
  return NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlDeviceGetDecoderUtilization(nvmlDevice_t, unsigned*, unsigned*) {
  return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                  nvmlProcessInfo_v1_t* records) {
  return processes(device, "compute", count, records);
}
nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                   nvmlProcessInfo_v1_t* records) {
  return processes(device, "graphics", count, records);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
