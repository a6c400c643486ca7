#include "report/profile_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/files/read_file.hpp"
#include "base/text/text.hpp"
#include "base/text/units.hpp"
#include "record/profiles/row_kind.hpp"
#include "stats/summary.hpp"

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
  // Jupyter gives each cell the name of a file that does not exist.
  if (path.find("/ipykernel_") != std::string::npos) return "cell " + file_name(path).substr(0, 4);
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

void add_amounts(ProfileLine::Amounts& amounts, const ProfileLine::Amounts& more) {
  for (const auto& [name, amount] : more) {
    auto known = std::ranges::find(amounts, name, &ProfileLine::Amounts::value_type::first);
    if (known == amounts.end()) known = amounts.insert(known, {name, 0});
    known->second += amount;
  }
}

/// Gives the line the part that its row belongs to, if there is one.
ProfileLine with_part(ProfileLine line, const Profile::Row& row) {
  if (row.detail.part.empty() || line.is_import) return line;
  ProfileLine part = line;
  part.place = row.detail.part;
  part.source.clear();
  part.by_rank.clear();
  line.parts = {part};
  return line;
}

/// Ranks that left no profile have a negative value.
std::string describe_ranks(const ProfileLine& line) {
  std::vector<double> values = line.by_rank;
  std::erase_if(values, [](double value) { return value < 0; });
  if (values.size() < 2) return {};
  const auto [least, most] = std::ranges::minmax(values);
  const auto text = [&](double value) { return format_quantity(value, line.unit); };
  if (least >= 0.98 * most) return text(stats::median(values)) + " in each rank";
  return fmt::format("by rank: least {}, median {}, most {} in rank {}", text(least),
                     text(stats::median(values)), text(most),
                     std::ranges::max_element(line.by_rank) - line.by_rank.begin());
}

/// Many large blocks can mean that old ones are not let go. Other counts tell nothing.
bool is_count_telling(const ProfileLine& line) {
  return line.blocks >= 20 && line.value / line.blocks >= 256 * kib;
}

}  // namespace

void ProfileLine::absorb(const ProfileLine& other) {
  value += other.value;
  standard_error = std::hypot(standard_error, other.standard_error);
  processes = std::max(processes, other.processes);
  bytes_per_second += other.bytes_per_second;
  blocks += other.blocks;
  by_rank.resize(std::max(by_rank.size(), other.by_rank.size()));
  for (std::size_t rank = 0; rank < other.by_rank.size(); ++rank)
    by_rank[rank] += other.by_rank[rank];
  add_amounts(labels, other.labels);
  add_amounts(notes, other.notes);
  for (const ProfileLine& part : other.parts) add_line(parts, part);
}

std::string ProfileLine::title() const {
  if (is_import && is_code && is_plain_kind(kind)) return place + " (import)";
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
  Amounts largest_first = labels;
  std::ranges::stable_sort(largest_first, std::greater(),
                           [](const auto& part) { return part.second; });
  for (const auto& [label, bytes] : largest_first) {
    if (remarks.size() < 2 && bytes > value / 20)
      remarks.push_back(fmt::format("{} {}", label, format_quantity(bytes, unit::bytes)));
  }
  const std::size_t before_notes = remarks.size();
  for (const auto& [note, amount] : notes) {
    if (amount >= 0.9 * value) {
      remarks.push_back(note);
    } else if (amount >= 0.1 * value) {
      remarks.push_back(fmt::format("{} of it {}", format_quantity(amount, unit), note));
    }
  }
  if (is_count_telling(*this) && remarks.size() == before_notes && parts.empty() && !is_import)
    remarks.push_back(fmt::format("in {:.0f} blocks", blocks));
  if (std::string spread = describe_ranks(*this); !spread.empty()) remarks.push_back(spread);
  if (bytes_per_second > 0)
    remarks.push_back("still growing, " +
                      format_quantity(bytes_per_second, unit::bytes_per_second));
  return join(remarks, "; ");
}

void add_line(std::vector<ProfileLine>& lines, const ProfileLine& line) {
  for (ProfileLine& known : lines) {
    if (is_same_line(known, line)) return known.absorb(line);
  }
  lines.push_back(line);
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
  line.blocks = double(row.count);
  line.by_rank = row.by_rank;
  line.is_import = row.detail.is_import();
  if (line.is_import) line.source = row.detail.part;
  if (!row.detail.note.empty()) line.notes = {{row.detail.note, row.value}};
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
  const bool shows_labels = !device && (!is_gpu_profile || devices_in(profile).size() > 1);
  std::vector<ProfileLine> lines;
  for (const Profile::Row& row : profile.rows()) {
    if (device && row.label != *device) continue;
    ProfileLine line = line_of(profile, row);
    if (!row.label.empty() && shows_labels) line.labels = {{row.label, row.value}};
    add_line(lines, with_part(std::move(line), row));
  }
  for (const Profile::Row& row : growing ? growing->rows() : std::vector<Profile::Row>()) {
    if (is_gpu_kind(row.kind) != is_gpu_profile || (device && row.label != *device)) continue;
    ProfileLine line = line_of(*growing, row);
    line.bytes_per_second = std::exchange(line.value, 0);
    line.notes.clear();
    line.by_rank.clear();
    add_line(lines, with_part(std::move(line), row));
  }
  std::stable_sort(lines.begin(), lines.end(), [](auto& a, auto& b) { return a.value > b.value; });
  return lines;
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
