#include "report/text/leaks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/files/read_file.hpp"
#include "base/system/clock.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "base/text/vocabulary.hpp"
#include "record/profiles/row_kind.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

struct Section {
  const char* title;
  Ink ink;
  std::size_t max_groups;
  std::size_t max_frames;
};

std::string place_of(const StackFrame& frame, const std::string& working_directory) {
  if (frame.line <= 0) return fmt::format("{}+{:#x}", file_name(frame.module), frame.address);
  return fmt::format("{}:{}",
                     frame.file.starts_with(working_directory)
                         ? frame.file.substr(working_directory.size())
                         : frame.file,
                     frame.line);
}

std::string exact_bytes(Bytes bytes) {
  return bytes < kib ? format_bytes(bytes)
                     : fmt::format("{} ({} bytes)", format_bytes(bytes), bytes);
}

std::string section_of(const Section& section, const Profile& profile, const Terminal& terminal) {
  const std::vector<Profile::Row>& groups = profile.rows();
  if (groups.empty()) return {};
  const std::string working_directory = absolute_path(".") + "/";
  std::string text = "\n" + terminal.paint(section.title, section.ink) + "\n";
  Bytes omitted_bytes = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Profile::Row& group = groups[i];
    if (i >= section.max_groups) {
      omitted_bytes += Bytes(group.value);
      continue;
    }
    text +=
        fmt::format("  {} in {}{}\n", terminal.paint(exact_bytes(Bytes(group.value)), Ink::bold),
                    counted(group.count, group.label + " allocation"),
                    terminal.paint(is_plain_kind(group.kind) ? "" : ": " + group.kind));
    const Stack stack = profile.stacks().stack_at(group.stack);
    Table frames("lll", 4);
    for (std::size_t k = 0; k < std::min(stack.size(), section.max_frames); ++k) {
      const StackFrame& frame = stack[k];
      frames.add({{shortened(frame.function.empty() ? "?" : frame.function, terminal.columns / 2)},
                  {place_of(frame, working_directory), Ink::cyan},
                  {group.site == k ? shortened(group.source, terminal.columns / 2) : ""}});
    }
    text += frames.render(terminal);
  }
  if (groups.size() > section.max_groups) {
    text += fmt::format("  and {} from {}; {} has them all\n", format_bytes(omitted_bytes),
                        counted(groups.size() - section.max_groups, "more stack"),
                        vocabulary().whole_record);
  }
  return text;
}

}  // namespace

std::string summary_of(const Allocations& allocations, const Terminal& terminal) {
  std::string text =
      section_of({"Live at the peak", Ink::plain, 3, 2}, allocations.at_peak, terminal) +
      section_of({"Retained", Ink::yellow, 3, 2}, allocations.retained, terminal) +
      section_of({"Leaked", Ink::red, 10, 8}, allocations.leaks, terminal);
  const Profile& leaks = allocations.leaks;
  const auto has_line = [](const StackFrame& frame) { return frame.line > 0; };
  if (!leaks.rows().empty() &&
      std::ranges::none_of(leaks.stacks().stack_at(leaks.rows().front().stack), has_line)) {
    text += terminal.paint("  Build with -g to get files and lines.", Ink::faint) + "\n";
  }
  return text.empty() ? text : text + "\n";
}

std::string tracker_lines(const std::string& test_name, const LeakReport& report, Bytes tolerance,
                          double unix_time) {
  const std::string name = printable(test_name);
  const std::string time = format_local(unix_time, "%F %T", 6);
  const bool leaked = report.leaked_bytes && report.leaked_bytes.value() > tolerance;
  std::string lines;
  // Devices are numbered by their index on the machine, from 1, whether or not others are hidden.
  // Indices can repeat across vendors and slices; devices are then numbered by their position.
  std::set<int> indices;
  for (const DeviceGrowth& device : report.devices) indices.insert(device.index);
  int position = 0;
  for (const DeviceGrowth& device : report.devices) {
    const int number = indices.size() == report.devices.size() ? device.index + 1 : ++position;
    if (!device.bytes) continue;
    lines += leaked && device.bytes.value() > 0
                 ? fmt::format("{0} : FAIL, {1} Total leak bytes for {0} is {2} on device {3} \n",
                               name, time, device.bytes.value(), number)
                 : fmt::format("{0} : PASS, {1} No memory leak {0} \n", name, time);
  }
  return lines;
}

}  // namespace hiwater
