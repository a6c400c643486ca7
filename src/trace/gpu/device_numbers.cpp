#include "trace/gpu/device_numbers.hpp"

#include <algorithm>
#include <cstring>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

std::vector<std::string> device_names_in(const trace::VisibleDevices::List& list) {
  std::vector<std::string> names;
  for (const std::string_view name : split({list.data(), ::strnlen(list.data(), list.size())}, ','))
    if (!name.empty()) names.emplace_back(name);
  return names;
}

/// The driver's index or UUID of each GPU that a process sees. Empty if it sees them all.
std::vector<std::string> visible_device_names(const trace::VisibleDevices& lists, bool uses_hip) {
  if (!uses_hip) return device_names_in(lists.cuda);
  // ROCR's list filters first. HIP's, or else CUDA's, has indices into what is left.
  std::vector<std::string> filtered = device_names_in(lists.rocr);
  std::vector<std::string> chosen = device_names_in(lists.hip[0] != 0 ? lists.hip : lists.cuda);
  if (chosen.empty()) return filtered;
  for (std::string& name : chosen) {
    if (const auto index = to_number<std::size_t>(name); index && *index < filtered.size())
      name = filtered[*index];
  }
  return chosen;
}

/// The UUID at each of the driver's indices, or an empty string. Index 0 is always listed, since
/// any process may use it. A MIG slice has no index of its own. HIP numbers only the GPUs that it
/// may open, in the order in which they are watched by default, so an AMD card's own index is of no
/// use.
std::vector<std::string> uuids_by_index(const std::vector<DeviceResult>& watched, bool uses_hip) {
  std::vector<std::string> uuids(1);
  int position = 0;
  for (const DeviceResult& device : watched) {
    const DeviceIdentity& identity = device.identity;
    if (identity.vendor != (uses_hip ? "amd" : "nvidia")) continue;
    const int index = uses_hip ? position++ : identity.index;
    if (index >= std::ssize(uuids)) uuids.resize(index + 1);
    if (!identity.uuid.starts_with("MIG-")) uuids[index] = identity.uuid;
  }
  return uuids;
}

}  // namespace

DeviceNumbers::DeviceNumbers(const trace::VisibleDevices& of_command, bool uses_hip,
                             const std::vector<DeviceResult>& watched)
    : uses_hip_(uses_hip),
      uuids_(uuids_by_index(watched, uses_hip)),
      names_(visible_device_names(of_command, uses_hip)),
      command_sees_all_(names_.empty()) {
  if (command_sees_all_) names_.resize(uuids_.size());
  for (std::string& name : names_) {
    if (const auto index = index_of_uuid(name); index && !uses_hip) name = std::to_string(*index);
  }
}

std::optional<std::uint8_t> DeviceNumbers::index_of_uuid(const std::string& name) const {
  const auto found = std::ranges::find_if(uuids_, [&](const std::string& uuid) {
    return name.starts_with("GPU-") && uuid.starts_with(name);  // A UUID may be abbreviated.
  });
  if (found == uuids_.end()) return std::nullopt;
  return static_cast<std::uint8_t>(found - uuids_.begin());
}

trace::Device DeviceNumbers::translate(trace::Device device,
                                       const trace::VisibleDevices& of_process) {
  const std::vector<std::string> names = visible_device_names(of_process, uses_hip_);
  if (device.is_opencl || device.index >= names.size()) return device;
  std::string name = names[device.index];
  if (const auto index = index_of_uuid(name)) {
    if (uses_hip_) return {.is_opencl = false, .index = *index};
    name = std::to_string(*index);
  }
  const auto index = to_number<std::uint8_t>(name);
  if (index && command_sees_all_) return {.is_opencl = false, .index = *index};
  const auto is_named = [&](const std::string& known) {
    return index ? known == name : known.starts_with(name);
  };
  const auto position = std::ranges::find_if(names_, is_named) - names_.begin();
  if (position == std::ssize(names_)) names_.push_back(name);
  return {.is_opencl = false, .index = static_cast<std::uint8_t>(position)};
}

}  // namespace hiwater
