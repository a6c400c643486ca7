#include "report/data/inventory.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {

void write_device(json::Writer& out, const Device& device) {
  std::vector<std::pair<const char*, std::string>> reasons;
  // Writes the key. If the reading is unavailable, also writes null, saves the reason, and returns
  // false. Otherwise the caller must write the value.
  const auto begin_field = [&](const char* name, const auto& reading) {
    out.key(name);
    if (reading) return true;
    out.null();
    reasons.emplace_back(name, reading.why().detail);
    return false;
  };
  const auto field = [&](const char* name, const auto& reading) {
    if (begin_field(name, reading)) out.value(reading.value());
  };
  write_identity(out, identity_of(device));
  out.field_or_null("pci_address", device.pci_address);
  out.field("visible", device.visible);
  field("driver_version", device.driver_version);
  field("library_version", device.library_version);
  field("memory_total", device.memory_total);
  field("memory_used", device.memory_used);
  field("memory_free", device.memory_free);
  field("memory_reserved", device.memory_reserved);
  field("gtt_total", device.gtt_total);
  field("gtt_used", device.gtt_used);
  field("utilization", device.utilization);
  field("memory_utilization", device.memory_utilization);
  field("power", device.power);
  field("power_limit", device.power_limit);
  field("temperature", device.temperature);
  field("core_clock", device.core_clock);
  field("memory_clock", device.memory_clock);
  field("partitioning", device.partitioning);
  if (begin_field("throttle_reasons", device.throttle_reasons))
    out.array(device.throttle_reasons.value());
  if (begin_field("processes", device.processes)) {
    out.objects(device.processes.value(), [&](const DeviceProcess& process) {
      out.field("pid", process.pid);
      out.field_or_null("name", process.name);
      out.field("memory_used", process.memory_used);
    });
  }
  out.key("slices").objects(device.slices, [&](const Device& slice) { write_device(out, slice); });
  out.key("unavailable").object([&] {
    for (const auto& [name, why] : reasons) out.field(name, why);
  });
}

std::string to_json(const Inventory& inventory) {
  json::Writer out;
  out.object([&] {
    out.key("devices").objects(inventory.devices,
                               [&](const Device& device) { write_device(out, device); });
    out.key("unavailable").object([&] {
      for (const auto& [vendor, why] : inventory.unavailable) out.field(vendor, why);
    });
  });
  return out.line();
}

std::string to_json(const Verification& verification) {
  json::Writer out;
  out.object([&] {
    out.key("verified").objects(verification.devices, [&](const DeviceVerification& device) {
      out.field("runtime", device.runtime);
      out.field("name", device.name);
      out.field_unless_empty("gpu", device.gpu);
      out.field_unless_empty("error", device.error);
      out.key("checks").objects(device.checks, [&](const SourceCheck& check) {
        out.field("source", check.source);
        out.field("unit", check.unit);
        out.field("truth", check.truth);
        out.field("seen", check.seen);
        out.field("left_after_release", check.left_after_release);
        check.seen ? out.field("agrees", check.agrees)
                   : out.field("unavailable", check.seen.why().detail);
      });
    });
    out.key("unavailable").object([&] {
      for (const auto& [what, why] : verification.untried) out.field(what, why);
    });
  });
  return out.line();
}

}  // namespace hiwater
