#include "report/text/inventory.hpp"

#include <fmt/format.h>

#include "base/text/text.hpp"
#include "record/record.hpp"
#include "report/cells.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

/// Builds one comma-separated line of a device's details, skipping unavailable readings.
class DetailLine {
 public:
  template <class Number>
  DetailLine& add(const Reading<Number>& reading, std::string_view unit, std::string_view pattern) {
    if (reading) add(fmt::format(fmt::runtime(pattern), figure_or_dash(reading, unit)));
    return *this;
  }
  DetailLine& add(const Reading<std::string>& text, std::string_view pattern) {
    if (text) add(fmt::format(fmt::runtime(pattern), text.value()));
    return *this;
  }
  DetailLine& add(const std::string& fact) {
    if (!fact.empty()) details_.push_back(fact);
    return *this;
  }

  void append_to(Table& table) const {
    if (!details_.empty()) table.add_spanning({{}, {join(details_, ", "), Ink::faint}});
  }

 private:
  std::vector<std::string> details_;
};

void add_processes(Table& table, const Device& device) {
  if (!device.processes) return;
  for (const DeviceProcess& process : device.processes.value()) {
    table.add({{},
               {shortened(fmt::format("pid {} {}", process.pid, process.name), 28)},
               {figure_or_dash(process.memory_used, unit::bytes)}});
  }
}

void add_row(Table& table, const std::string& label, const Device& device) {
  table.add({{label, Ink::bold},
             {shortened(device.name, 28), Ink::bold},
             {figure_or_dash(device.memory_used, unit::bytes), Ink::bold},
             {figure_or_dash(device.memory_total, unit::bytes)},
             {figure_or_dash(device.utilization, unit::percent)},
             {figure_or_dash(device.power, unit::watts)},
             {figure_or_dash(device.temperature, unit::celsius)}});
}

void add_device(Table& table, const Device& device) {
  add_row(table, identity_of(device).label(), device);
  DetailLine()
      .add(device.uuid == device.pci_address ? "" : device.uuid)
      .add(device.pci_address)
      .add(device.visible ? "" : "hidden here")
      .append_to(table);
  DetailLine()
      .add(device.driver_version, "driver {}")
      .add(device.library_version, "library {}")
      .add(device.partitioning, "partitioned as {}")
      .append_to(table);
  DetailLine()
      .add(device.memory_free, unit::bytes, "{} free")
      .add(device.memory_reserved, unit::bytes, "{} reserved")
      .add(device.gtt_used, unit::bytes, "{} of GTT used")
      .add(device.memory_utilization, unit::percent, "memory {} busy")
      .append_to(table);
  DetailLine()
      .add(device.core_clock, unit::hertz, "core at {}")
      .add(device.memory_clock, unit::hertz, "memory at {}")
      .add(device.power_limit, unit::watts, "at most {}")
      .append_to(table);
  if (device.throttle_reasons && !device.throttle_reasons->empty()) {
    table.add_spanning(
        {{}, {"throttled: " + join(device.throttle_reasons.value(), ", "), Ink::yellow}});
  }
  if (!device.memory_used && device.slices.empty()) {
    table.add_spanning(
        {{}, {"used memory is unknown: " + device.memory_used.why().detail, Ink::yellow}});
  }
  if (device.slices.empty()) add_processes(table, device);
  for (const Device& slice : device.slices) {
    add_row(table, "  slice", slice);
    DetailLine().add(slice.uuid).add(slice.visible ? "" : "hidden here").append_to(table);
    add_processes(table, slice);
  }
}

}  // namespace

std::string summary_of(const Inventory& inventory, const Terminal& terminal) {
  if (inventory.devices.empty()) {
    Table reasons("ll", 2);
    for (const auto& [vendor, why] : inventory.unavailable)
      reasons.add({{vendor, Ink::bold}, {why}});
    return "No GPU was found.\n" + reasons.render(terminal);
  }
  Table table("llrrrrr");
  table.add_heading({"GPU", "name", "used", "total", "busy", "power", "temp"});
  for (const Device& device : inventory.devices) add_device(table, device);
  return table.render(terminal);
}

}  // namespace hiwater
