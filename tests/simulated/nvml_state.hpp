#pragma once

// A simulated NVIDIA driver answers from the file that NVML_SIMULATION names, which a test may
// replace at any time. Each line is "key value"; tests/support/nvidia.py writes them.

#include <nvml.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace simulated {

/// "0" for a device, "0.mig1" for a slice, and empty for the system.
std::string place_of(nvmlDevice_t device);
nvmlDevice_t handle_of(unsigned index, std::optional<unsigned> slot = {});

/// Starts every call: it waits and fails as "<place>.delay_ms.<call>" and "<place>.error.<call>"
/// say, or "<place>.error" for all calls.
nvmlReturn_t enter(const std::string& place, const std::string& call);

std::optional<std::string> lookup(const std::string& place, const std::string& key);

/// What a process holds on device 0, through the simulated CUDA driver.
struct Holder {
  unsigned pid;
  unsigned long long bytes;
  unsigned long long managed;  ///< The part that its size in the list leaves out (Syllo/nvtop#213).
};

void set_own_memory(unsigned long long bytes, unsigned long long managed);

/// This process, and if the key "holders" names a folder, the others that have a file there.
std::vector<Holder> holders();

/// Adds a line to the file NVML_SIMULATION + `suffix`, by which tests follow the calls.
void note(const char* suffix, const std::string& line);

nvmlReturn_t text(nvmlDevice_t device, const char* key, char* buffer, unsigned size);

/// A field that the state lacks is not supported.
template <class Number>
nvmlReturn_t number(nvmlDevice_t device, const char* key, Number* answer) {
  if (const nvmlReturn_t code = enter(place_of(device), key)) return code;
  const auto found = lookup(place_of(device), key);
  if (!found) return NVML_ERROR_NOT_SUPPORTED;
  *answer = static_cast<Number>(std::stoull(*found));
  return NVML_SUCCESS;
}

/// The "pid:bytes" pairs of one list. With "<place>.joiners", that many more come at each of the
/// first few calls that find the caller's room too small.
nvmlReturn_t listed(nvmlDevice_t device, const char* list, unsigned* count,
                    std::vector<nvmlProcessInfo_v2_t>& found);

template <class Record>
nvmlReturn_t processes(nvmlDevice_t device, const char* list, unsigned* count, Record* records) {
  std::vector<nvmlProcessInfo_v2_t> found;
  if (const nvmlReturn_t code = listed(device, list, count, found)) return code;
  for (const nvmlProcessInfo_v2_t& process : found) {
    *records = {};
    records->pid = process.pid;
    records->usedGpuMemory = process.usedGpuMemory;
    ++records;
  }
  return NVML_SUCCESS;
}

}  // namespace simulated
