#include "report/profile_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "record/profiles/row_kind.hpp"

namespace hiwater {
namespace {

/// The path relative to its Python library folder or to the working directory. Any other long path
/// is cut to its file name.
std::string short_path(const std::string& path) {
  constexpr std::size_t max_length = 40;
  for (const std::string_view root : {"-packages/", "/lib/python3."}) {
    const std::size_t at = path.rfind(root);
    if (at != std::string::npos) return path.substr(path.find('/', at + root.size() - 1) + 1);
  }
  const std::string working_directory = absolute_path(".") + "/";
  if (path.starts_with(working_directory)) return path.substr(working_directory.size());
  return path.size() <= max_length ? path : file_name(path);
}

std::string place_of(const StackFrame& frame) {
  if (frame.line > 0) return fmt::format("{}:{}", short_path(frame.file), frame.line);
  if (frame.address == 0) return file_name(frame.module);
  return fmt::format("{}+{:#x}", file_name(frame.module), frame.address);
}

bool is_same_line(const ProfileLine& a, const ProfileLine& b) {
  return a.place == b.place && a.kind == b.kind && a.source == b.source;
}

/// Finds the entry for the same line, or appends one with a value of 0.
ProfileLine& entry_for(std::vector<ProfileLine>& lines, ProfileLine line) {
  for (ProfileLine& known : lines) {
    if (is_same_line(known, line)) return known;
  }
  line.value = line.standard_error = 0;
  return lines.emplace_back(std::move(line));
}

}  // namespace

std::string ProfileLine::title() const {
  return is_code && !is_plain_kind(kind) ? fmt::format("{} ({})", place, kind) : place;
}

std::string ProfileLine::margin() const {
  const double share = value > 0 ? 2 * standard_error / value : 0;
  return share < 0.005 ? "" : fmt::format("± {:.0f}%", 100 * std::min(share, 1.0));
}

std::string ProfileLine::remark() const {
  std::vector<std::string> remarks;
  if (is_code && is_kind(kind, RowKind::copied)) {
    remarks.push_back("copied by " + counted(std::max(processes, 1), "fork"));
  } else if (is_code && is_kind(kind, RowKind::files)) {
    remarks.emplace_back("a mapped file");
  } else if (is_code && !is_plain_kind(kind)) {
    remarks.emplace_back(describe_row_kind(kind));
  } else if (processes > 1) {
    remarks.push_back(fmt::format("in {} processes", processes));
  }
  auto largest_first = parts;
  std::ranges::stable_sort(largest_first, std::greater(),
                           [](const auto& part) { return part.second; });
  for (const auto& [label, bytes] : largest_first) {
    if (remarks.size() < 2 && bytes > value / 20)
      remarks.push_back(fmt::format("{} {}", label, format_quantity(bytes, unit::bytes)));
  }
  if (bytes_per_second > 0)
    remarks.push_back("still growing, " +
                      format_quantity(bytes_per_second, unit::bytes_per_second));
  return join(remarks, "; ");
}

ProfileLine line_of(const Profile& profile, const Profile::Row& row) {
  ProfileLine line{row.kind,
                   std::string(describe_row_kind(row.kind)),
                   row.source,
                   false,
                   profile.quantity() == "seconds" ? unit::seconds : unit::bytes,
                   row.value,
                   row.standard_error,
                   row.processes};
  const Stack stack = profile.stacks().stack_at(row.stack);
  if (!row.site || *row.site >= stack.size()) return line;
  line.is_code = true;
  line.place = place_of(stack[*row.site]);
  if (line.place.empty()) {
    line.place = stack[*row.site].function;
  } else if (line.source.empty()) {
    line.source = stack[*row.site].function;
  }
  return line;
}

std::vector<std::string> devices_in(const Profile& profile) {
  std::map<std::string, double> bytes;
  for (const Profile::Row& row : profile.rows()) {
    if (row.value > 0 && !is_kind(row.kind, RowKind::rest)) bytes[row.label] += row.value;
  }
  std::vector<std::string> labels;
  labels.reserve(bytes.size());
  for (const auto& [label, sum] : bytes) labels.push_back(label);
  std::ranges::stable_sort(labels, std::greater(), [&](const std::string& label) {
    return label.empty() ? 0 : bytes[label];
  });
  return labels;
}

std::vector<ProfileLine> lines_of(const Profile& profile, const Profile* growing,
                                  const std::string* device) {
  const bool is_gpu_profile = profile.name() == profile::gpu ||
                              std::ranges::any_of(profile.rows(), is_gpu_kind, &Profile::Row::kind);
  const bool shows_labels = !is_gpu_profile || (!device && devices_in(profile).size() > 1);
  std::vector<ProfileLine> lines;
  for (const Profile::Row& row : profile.rows()) {
    if (device && row.label != *device) continue;
    ProfileLine& line = entry_for(lines, line_of(profile, row));
    line.value += row.value;
    line.processes = std::max(line.processes, row.processes);
    line.standard_error = std::hypot(line.standard_error, row.standard_error);
    if (row.label.empty() || !shows_labels) continue;
    auto part =
        std::ranges::find_if(line.parts, [&](auto& entry) { return entry.first == row.label; });
    if (part == line.parts.end()) part = line.parts.insert(part, {row.label, 0});
    part->second += row.value;
  }
  for (const Profile::Row& row : growing ? growing->rows() : std::vector<Profile::Row>()) {
    if (is_gpu_kind(row.kind) == is_gpu_profile && (!device || row.label == *device))
      entry_for(lines, line_of(*growing, row)).bytes_per_second += row.value;
  }
  std::stable_sort(lines.begin(), lines.end(), [](auto& a, auto& b) { return a.value > b.value; });
  return lines;
}

std::vector<ProfileLine> top_lines(const std::vector<ProfileLine>& lines, std::size_t max_lines) {
  double total = 0;
  for (const ProfileLine& line : lines) total += line.value;
  std::vector<ProfileLine> leading;
  ProfileLine rest{name_of(RowKind::rest), std::string(describe_row_kind(name_of(RowKind::rest)))};
  if (!lines.empty()) rest.unit = lines.front().unit;
  for (const ProfileLine& line : lines) {
    const bool is_large = leading.size() < max_lines && line.value >= total / 100;
    if (line.kind != rest.kind && (is_large || line.bytes_per_second > 0)) {
      leading.push_back(line);
    } else {
      rest.value += line.value;
    }
  }
  std::stable_partition(leading.begin(), leading.end(), [](auto& line) { return line.is_code; });
  if (rest.value > 0) leading.push_back(rest);
  return leading;
}

std::vector<std::string> path_of(const Profile& profile, const Profile::Row& row) {
  std::vector<std::string> path;
  const Stack stack = profile.stacks().stack_at(row.stack);
  if (stack.empty() || !is_plain_kind(row.kind))
    path.push_back(fmt::format("[{}]", describe_row_kind(row.kind)));
  if (!row.label.empty()) path.push_back(row.label);
  const auto outermost = std::ssize(path);
  for (const StackFrame& frame : stack) {
    const std::string place = place_of(frame);
    const bool has_both = !frame.function.empty() && !place.empty();
    path.push_back(has_both ? fmt::format("{} ({})", frame.function, place)
                            : frame.function + place);
  }
  std::reverse(path.begin() + outermost, path.end());
  return path;
}

}  // namespace hiwater
