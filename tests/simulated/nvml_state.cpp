#include "nvml_state.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <unordered_map>

namespace simulated {
namespace {

constexpr std::uintptr_t slots_a_device = 64;

std::string state_path() {
  const char* path = std::getenv("NVML_SIMULATION");
  return path ? path : "";
}

std::mutex state_mutex;
std::unordered_map<std::string, std::string> state;

void reload_if_replaced() {
  static const std::string path = state_path();
  static struct stat loaded {};
  struct stat now {};
  ::stat(path.c_str(), &now);
  const std::lock_guard lock(state_mutex);
  if (now.st_ino == loaded.st_ino && now.st_mtim.tv_nsec == loaded.st_mtim.tv_nsec) return;
  loaded = now;
  state.clear();
  std::ifstream file(path);
  for (std::string key, value; file >> key && std::getline(file, value);) {
    state[key] = value.substr(value.empty() ? 0 : 1);
  }
}

std::atomic<unsigned long long> own_bytes = 0;
std::atomic<unsigned long long> own_managed_bytes = 0;

}  // namespace

void set_own_memory(unsigned long long bytes, unsigned long long managed) {
  own_bytes = bytes;
  own_managed_bytes = managed;
  if (state_path().empty()) return;
  reload_if_replaced();
  const auto folder = lookup("", "holders");
  if (!folder) return;
  const std::string pid = std::to_string(::getpid());
  std::ofstream(*folder + pid) << pid << ' ' << bytes << ' ' << managed;
  std::filesystem::rename(*folder + pid, *folder + '/' + pid);
}

std::vector<Holder> holders() {
  std::vector<Holder> all;
  if (const auto folder = lookup("", "holders")) {
    for (const auto& file : std::filesystem::directory_iterator(*folder)) {
      Holder holder{};
      std::ifstream(file.path()) >> holder.pid >> holder.bytes >> holder.managed;
      if (holder.bytes > 0 && ::kill(static_cast<pid_t>(holder.pid), 0) == 0) all.push_back(holder);
    }
  } else if (own_bytes > 0) {
    all.push_back({static_cast<unsigned>(::getpid()), own_bytes, own_managed_bytes});
  }
  return all;
}

nvmlDevice_t handle_of(unsigned index, std::optional<unsigned> slot) {
  return reinterpret_cast<nvmlDevice_t>((index + 1) * slots_a_device + (slot ? *slot + 1 : 0));
}

std::string place_of(nvmlDevice_t device) {
  if (!device) return {};
  const auto code = reinterpret_cast<std::uintptr_t>(device);
  const std::string whole = std::to_string(code / slots_a_device - 1);
  const std::uintptr_t slot = code % slots_a_device;
  return slot == 0 ? whole : whole + ".mig" + std::to_string(slot - 1);
}

std::optional<std::string> lookup(const std::string& place, const std::string& key) {
  const std::lock_guard lock(state_mutex);
  const auto found = state.find(place.empty() ? key : place + "." + key);
  return found == state.end() ? std::nullopt : std::optional(found->second);
}

nvmlReturn_t enter(const std::string& place, const std::string& call) {
  reload_if_replaced();
  if (const auto delay = lookup(place, "delay_ms." + call)) {
    note(".delays", call);
    ::usleep(1000 * std::stoi(*delay));
  }
  auto error = lookup(place, "error." + call);
  if (!error) error = lookup(place, "error");
  return error ? static_cast<nvmlReturn_t>(std::stoi(*error)) : NVML_SUCCESS;
}

void note(const char* suffix, const std::string& line) {
  if (!lookup("", "quiet")) std::ofstream(state_path() + suffix, std::ios::app) << line << '\n';
}

nvmlReturn_t text(nvmlDevice_t device, const char* key, char* buffer, unsigned size) {
  if (const nvmlReturn_t code = enter(place_of(device), key)) return code;
  const auto found = lookup(place_of(device), key);
  if (!found) return NVML_ERROR_NOT_SUPPORTED;
  if (found->size() >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::memcpy(buffer, found->c_str(), found->size() + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t listed(nvmlDevice_t device, const char* list, unsigned* count,
                    std::vector<nvmlProcessInfo_v2_t>& found) {
  const std::string place = place_of(device);
  if (const nvmlReturn_t code = enter(place, list)) return code;
  note(".lists", list);
  thread_local unsigned refusals = 0;
  const auto joiners = static_cast<unsigned>(std::stoi(lookup(place, "joiners").value_or("0")));
  for (unsigned i = 0; i < joiners << (2 * std::min(refusals, 2U)); ++i) {
    found.push_back({4'000'000 + i, 0});
  }
  std::istringstream pairs(lookup(place, list).value_or(""));
  char colon = 0;
  for (nvmlProcessInfo_v2_t process{}; pairs >> process.pid >> colon >> process.usedGpuMemory;) {
    found.push_back(process);
  }
  if (place == "0" && list == std::string("compute")) {
    for (const Holder& holder : holders())
      found.push_back({holder.pid, holder.bytes - holder.managed});
  }
  const bool fits = found.size() <= *count;
  *count = static_cast<unsigned>(found.size());
  refusals = fits ? 0 : refusals + 1;
  return fits ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

}  // namespace simulated
