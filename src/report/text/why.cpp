#include "report/text/why.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "report/out_of_memory.hpp"
#include "report/top_lines.hpp"
#include "term/table.hpp"

namespace hiwater {
namespace {

void add_to_table(Table& table, const ProfileLine& line, bool is_part, int source_width) {
  const std::string size_text = format_quantity(line.value, line.unit);
  const Cell size{is_part ? "" : size_text, Ink::bold};
  const Cell margin{is_part ? "" : line.margin(), Ink::faint};
  const Cell remark{line.remark(), line.bytes_per_second > 0 ? Ink::yellow : Ink::faint};
  if (is_part) {
    const std::string source = line.source.empty() ? "" : "  " + line.source;
    const std::string after = remark.text.empty() ? "" : ": " + remark.text;
    table.add_spanning(
        {size, margin, {fmt::format("{:>9}  {}{}{}", size_text, line.place, source, after)}});
  } else if (!line.is_code) {
    table.add_spanning(
        {size, margin, {line.place + (remark.text.empty() ? "" : ": " + remark.text)}});
  } else {
    table.add({size, margin, {line.place, Ink::cyan}, {shortened(line.source, source_width)}});
    if (!remark.text.empty()) table.add({{}, {}, {}, remark});
  }
  for (const ProfileLine& part : line.parts) add_to_table(table, part, true, source_width);
}

std::string table_of_lines(const std::vector<ProfileLine>& lines, const Terminal& terminal) {
  int place_width = 0;
  for (const ProfileLine& line : lines)
    place_width = std::max(place_width, line.is_code ? width_of(printable(line.place)) : 0);
  const int source_width = std::max(terminal.columns - place_width - 22, 30);
  Table table("rrll", 2);
  for (const ProfileLine& line : lines) add_to_table(table, line, false, source_width);
  return table.render(terminal);
}

std::string section(const std::string& heading, const std::vector<ProfileLine>& lines,
                    std::size_t max_lines, const Terminal& terminal) {
  return "\n" + terminal.paint(heading) + "\n" +
         table_of_lines(top_lines(lines, max_lines), terminal);
}

std::string total_size_text(const std::vector<ProfileLine>& lines) {
  double bytes = 0;
  for (const ProfileLine& line : lines) bytes += line.value;
  return format_quantity(bytes, lines.empty() ? unit::bytes : lines.front().unit);
}

/// One table for each of the largest processes.
std::string process_sections(const Profile* profile, const char* what, const Terminal& terminal) {
  constexpr std::size_t max_processes = 8;
  if (!profile) return {};
  std::vector<std::string> processes = devices_in(*profile);
  std::erase(processes, "");
  std::string text;
  for (const std::string& process :
       std::span(processes).first(std::min(processes.size(), max_processes))) {
    const std::vector<ProfileLine> lines = lines_of(*profile, nullptr, &process);
    text += section(fmt::format("In {}, {} of {}", process, total_size_text(lines), what), lines, 4,
                    terminal);
  }
  if (processes.size() > max_processes)
    text +=
        "\n" +
        terminal.paint(fmt::format("and {} smaller processes", processes.size() - max_processes),
                       Ink::faint) +
        "\n";
  return text;
}

/// The largest line or two of each of the largest phases.
std::string phase_section(const Profile* profile, const char* heading, double min_value,
                          const Terminal& terminal) {
  constexpr std::size_t max_phases = 5;
  if (!profile) return {};
  std::vector<ProfileLine> phases;
  for (const std::string& path : devices_in(*profile)) {
    ProfileLine phase{.place = path};
    for (ProfileLine& line : lines_of(*profile, nullptr, &path)) {
      phase.unit = line.unit;
      phase.value += line.value;
      line.notes.clear();
      line.source = shortened(line.source, 50);
      if (line.is_code && phase.parts.size() < 2 && line.value >= phase.value / 10)
        phase.parts.push_back(line);
    }
    if (phase.value >= min_value && phases.size() < max_phases) phases.push_back(std::move(phase));
  }
  return phases.empty() ? ""
                        : "\n" + terminal.paint(heading) + "\n" + table_of_lines(phases, terminal);
}

std::string host_section(const Result& result, const Profile& host, const Terminal& terminal) {
  const std::vector<ProfileLine> lines = lines_of(host, result.why.find(profile::growing));
  if (host.is_of_ranks()) return section("At each rank's host peak, added up", lines, 12, terminal);
  std::string heading = "At the host peak";
  if (result.command && result.command->runs.total() > 1)
    heading += " of the highest run, " + total_size_text(lines);
  if (result.why.timeline)
    heading += ", after " + format_seconds(result.why.timeline->peak_seconds);
  if (const std::size_t count = result.timeline(timeline::host).at_peak.size(); count > 1)
    heading += fmt::format(", in {} processes", count);
  return section(heading, lines, 12, terminal);
}

std::string gpu_sections(const Why& why, const Profile& gpu, const Terminal& terminal) {
  const Profile* growing = why.find(profile::growing);
  const std::vector<std::string> devices = devices_in(gpu);
  if (devices.size() == 1) {
    const std::vector<ProfileLine> lines = lines_of(gpu, growing);
    if (gpu.is_of_ranks()) return section("At each rank's GPU peak, added up", lines, 12, terminal);
    return section("At the GPU's peak, " + total_size_text(lines), lines, 12, terminal);
  }
  std::string text;
  for (const std::string& device : devices) {
    const std::vector<ProfileLine> lines = lines_of(gpu, growing, &device);
    text += section(fmt::format("At the GPUs' peak, {} on {}", total_size_text(lines),
                                device.empty() ? "any of them" : device),
                    lines, device == devices.front() ? 10 : 4, terminal);
  }
  return text;
}

/// For a run whose GPU allocations were traced, but which has no profile of the GPU peak.
std::string growth_section(const Profile& growing, const Terminal& terminal) {
  std::vector<ProfileLine> lines = lines_of(Profile(profile::gpu, "bytes"), &growing);
  if (lines.empty()) return {};
  for (ProfileLine& line : lines) {
    line.value = std::exchange(line.bytes_per_second, 0);
    line.unit = unit::bytes_per_second;
    line.parts.clear();
  }
  std::ranges::stable_sort(lines, std::greater(), &ProfileLine::value);
  lines.resize(std::min<std::size_t>(lines.size(), 10));
  return "\nPiling up on the GPU\n" + table_of_lines(lines, terminal);
}

std::string indented_paragraph(const std::string& sentences, const Terminal& terminal) {
  std::string text;
  std::string line;
  for (const std::string_view word : words(sentences)) {
    if (!line.empty() && std::ssize(line) + std::ssize(word) + 3 > std::min(terminal.columns, 100))
      text += "  " + terminal.paint(std::exchange(line, "")) + "\n";
    (line += line.empty() ? "" : " ") += word;
  }
  return line.empty() ? text : text + "  " + terminal.paint(line) + "\n";
}

std::string out_of_memory_section(const Why& why, const Terminal& terminal) {
  const OutOfMemory& failure = *why.out_of_memory;
  const ProfileLine line = line_of(failure.request, failure.request.rows().at(0));
  std::string text = "\n" + terminal.paint(headline_of(failure),
                                           failure.outcome == "survived" ? Ink::yellow : Ink::red);
  if (line.is_code)
    text += fmt::format("\n  {}  {}", terminal.paint(line.place, Ink::cyan),
                        terminal.paint(line.source));
  text += "\n" + indented_paragraph(diagnosis_of(why), terminal);

  const Profile* at_peak = why.find(failure.memory);
  const std::vector<ProfileLine> held = lines_of(failure.held);
  const double peak = at_peak ? at_peak->total() : 0;
  const bool repeats_peak_section = failure.memory == profile::host
                                        ? std::abs(failure.held.total() - peak) < peak / 10
                                        : failure.held.total() == 0;
  if (!repeats_peak_section)
    text += section("At that moment, " + total_size_text(held), held, 5, terminal);
  if (failure.cause == oom_cause::fragmented && failure.pinned.total() > 0)
    text += section("The pool's free space, by the blocks that pin it", lines_of(failure.pinned), 5,
                    terminal);
  return text;
}

}  // namespace

std::string format_profile(const Profile& profile, const std::string& heading,
                           const Terminal& terminal) {
  return section(heading, lines_of(profile), 12, terminal);
}

std::string format_profiles(const Result& result, const Terminal& terminal) {
  const Why& why = result.why;
  std::string text;
  if (const Profile* host = why.find(profile::host)) text += host_section(result, *host, terminal);
  text += phase_section(why.find(profile::host_by_phase), "Allocated in each phase, at most",
                        2 * mib, terminal);
  text +=
      process_sections(why.find(profile::host_by_process), "private memory at the peak", terminal);
  if (const Profile* gpu = why.find(profile::gpu)) {
    text += gpu_sections(why, *gpu, terminal);
  } else if (const Profile* growing = why.find(profile::growing)) {
    text += growth_section(*growing, terminal);
  }
  // Under 0.1 s of CPU time, there are too few samples to show.
  if (const Profile* cpu = why.find(profile::cpu); cpu && cpu->total() >= 0.1)
    text += section("CPU time", lines_of(*cpu), 5, terminal);
  text += phase_section(why.find(profile::cpu_by_phase), "CPU time in each phase", 0.1, terminal);
  text += process_sections(why.find(profile::cpu_by_process), "CPU time", terminal);
  if (why.out_of_memory) text += out_of_memory_section(why, terminal);
  return text;
}

}  // namespace hiwater
