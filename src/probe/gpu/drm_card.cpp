#include "probe/gpu/drm_card.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "base/text/text.hpp"

namespace hiwater {
namespace {

/// The model's name in the PCI database, whose ids lack sysfs's "0x".
std::optional<std::string> pci_database_name(const GpuPaths& paths, const std::string& vendor_id,
                                             const std::string& device_id) {
  for (const std::string& path : paths.pci_databases) {
    const auto database = read_file(path);
    if (!database) continue;
    const std::string_view all = database.value();
    const std::size_t vendor = all.find(fmt::format("\n{}  ", vendor_id));
    const std::size_t device = all.find(fmt::format("\n\t{}  ", device_id), vendor);
    if (device == std::string_view::npos) continue;
    // Between a vendor's line and its devices', every line is indented or a comment.
    const auto between = split(all.substr(vendor + 1, device - vendor - 1), '\n');
    const auto is_vendor = [](std::string_view line) { return line.find_first_of("\t#") != 0; };
    if (std::any_of(between.begin() + 1, between.end(), is_vendor)) continue;
    return std::string(*value_of(all.substr(device + 2), device_id));
  }
  return std::nullopt;
}

std::string pci_id_of(const DrmCard& card, const char* file) {
  const auto id = card.text(fmt::format("{}/{}", card.device_folder, file));
  return id && id->size() == 6 ? id->substr(2) : "????";
}

/// Whether /dev/dri has one of the card's render nodes. Also true if there are no render nodes to
/// compare, as in a sandbox that only monitors.
bool has_render_node(const DrmCard& card, const GpuPaths& paths) {
  std::vector<int> available = list_numbered(paths.dri, "renderD");
  for (int& number : available) {  // A container may rename a node, so use its minor number.
    struct stat node {};
    if (::stat(fmt::format("{}/renderD{}", paths.dri, number).c_str(), &node) == 0 &&
        S_ISCHR(node.st_mode))
      number = static_cast<int>(minor(node.st_rdev));
  }
  const std::vector<int> card_nodes = list_numbered(card.device_folder + "/drm", "renderD");
  return available.empty() || card_nodes.empty() ||
         std::find_first_of(card_nodes.begin(), card_nodes.end(), available.begin(),
                            available.end()) != card_nodes.end();
}

}  // namespace

Reading<std::string> DrmCard::text(const std::string& path) const {
  const auto content = read_file(path, 4096);
  if (!content && !path_exists(device_folder)) {
    return Unavailable{Unavailable::Cause::device_lost, device_folder + " has gone"};
  }
  if (!content) return content.why();
  const std::string_view line = trim(content.value());
  if (line.empty()) return Unavailable{Unavailable::Cause::not_supported, path + ": empty"};
  return std::string(line);
}

Reading<std::int64_t> DrmCard::number(const std::string& path, std::int64_t max) const {
  const auto line = text(path);
  if (!line) return line.why();
  const auto value = to_number<std::int64_t>(line.value());
  if (value && *value >= 0 && *value <= max) return *value;
  return Unavailable{Unavailable::Cause::not_supported,
                     fmt::format("{}: '{:.24}' is not a possible reading", path, line.value())};
}

Reading<double> DrmCard::sensor(std::initializer_list<const char*> files, double scale) const {
  if (is_asleep()) return Unavailable{Unavailable::Cause::not_supported, "the device is asleep"};
  std::optional<Unavailable> first_reason;
  for (const char* file : files) {
    const auto value = number(fmt::format("{}/{}", hwmon_folder, file));
    if (value) return static_cast<double>(value.value()) * scale;
    if (!first_reason) first_reason = value.why();
  }
  return *first_reason;
}

bool DrmCard::is_asleep() const {
  // Cached for 5 ms, so that the readings of one poll share one check.
  if (const double now = monotonic_seconds(); now - sleep_checked_at_seconds > 0.005) {
    const auto status = read_file(device_folder + "/power/runtime_status", 4096);
    was_asleep = status && trim(status.value()) == "suspended";
    sleep_checked_at_seconds = now;
  }
  return was_asleep;
}

std::vector<DrmCard> find_drm_cards(const GpuPaths& paths, std::string_view vendor_id) {
  std::vector<DrmCard> cards;
  for (const int number : list_numbered(paths.sysfs + "/class/drm", "card")) {
    DrmCard card{fmt::format("{}/class/drm/card{}", paths.sysfs, number)};
    card.device_folder = card.card_folder + "/device";
    const auto vendor = card.text(card.device_folder + "/vendor");
    if (!vendor || vendor.value() != vendor_id) continue;
    card.pci_address = file_name(read_link(card.device_folder));
    card.device_folder = absolute_path(card.device_folder);  // Symlinks slow every later read.
    card.driver = file_name(read_link(card.device_folder + "/driver"));
    card.has_render_node = has_render_node(card, paths);
    const std::vector<int> monitors = list_numbered(card.device_folder + "/hwmon", "hwmon");
    card.hwmon_folder = card.device_folder + "/hwmon";
    if (!monitors.empty()) card.hwmon_folder += fmt::format("/hwmon{}", monitors.front());
    const auto is_same = [&](const DrmCard& other) {
      return other.pci_address == card.pci_address;
    };
    if (card.pci_address.empty() || std::none_of(cards.begin(), cards.end(), is_same)) {
      cards.push_back(std::move(card));
    }
  }
  return cards;
}

DeviceIdentity identify(const DrmCard& card, const GpuPaths& paths, const char* vendor,
                        const char* brand) {
  DeviceIdentity identity{
      .vendor = vendor, .uuid = card.pci_address, .pci_address = card.pci_address};
  if (identity.uuid.empty()) identity.uuid = file_name(card.card_folder);
  if (const auto product = card.text(card.device_folder + "/product_name")) {
    identity.name = product.value();
  } else {
    const std::string device_id = pci_id_of(card, "device");
    identity.name = pci_database_name(paths, pci_id_of(card, "vendor"), device_id)
                        .value_or(fmt::format("{} GPU {}", brand, device_id));
  }
  // A driver that came with the kernel has the kernel's version.
  const auto version = card.text(fmt::format("{}/module/{}/version", paths.sysfs, card.driver));
  utsname system{};
  ::uname(&system);
  identity.driver_version = version ? version.value() : system.release;
  return identity;
}

}  // namespace hiwater
