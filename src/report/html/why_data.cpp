#include "report/html/why_data.hpp"

#include "report/html/name_table.hpp"
#include "report/out_of_memory.hpp"
#include "report/phase_rows.hpp"
#include "report/top_lines.hpp"

namespace hiwater {
namespace {

void write_line(json::Writer& out, const ProfileLine& line) {
  out.field("title", line.title());
  out.field("place", line.place);
  out.field("source", line.source);
  out.field("is_code", line.is_code);
  out.field("value", line.value);
  out.field("margin", line.margin());
  out.field("remark", line.remark());
  out.field("grows", line.bytes_per_second > 0);
  out.key("parts").objects(line.parts, [&](const ProfileLine& part) { write_line(out, part); });
}

void write_flames(json::Writer& out, const Profile& profile) {
  NameTable names;
  out.key("stacks").objects(profile.rows(), [&](const Profile::Row& row) {
    const std::vector<std::string> path = path_of(profile, row);
    out.field("value", row.value);
    out.field("title", line_of(profile, row).title());
    // `row.site` counts from the innermost frame, and `path` from the outermost.
    out.field("site", row.site ? path.size() - 1 - *row.site : 0);
    names.write_indices(out.key("path"), path);
  });
  out.key("names").array(names.all());
}

void write_lines(json::Writer& out, const std::vector<ProfileLine>& lines, std::size_t max_lines) {
  out.objects(top_lines(lines, max_lines), [&](const ProfileLine& line) { write_line(out, line); });
}

void write_failure(json::Writer& out, const Why& why) {
  const OutOfMemory& failure = *why.out_of_memory;
  out.field("headline", headline_of(failure));
  out.field("diagnosis", diagnosis_of(why));
  write_line(out, line_of(failure.request, failure.request.rows().at(0)));
  if (failure.memory == profile::gpu) write_lines(out.key("held"), lines_of(failure.held), 8);
  if (failure.cause == oom_cause::fragmented)
    write_lines(out.key("pinned"), lines_of(failure.pinned), 8);
}

}  // namespace

void write_phase_data(json::Writer& out, const Result& result) {
  if (result.phases.empty()) return out.null();
  const PhaseRows shown = phase_rows_of(result, 60);
  out.object([&] {
    out.key("headings").array(shown.headings);
    out.key("rows").objects(shown.rows, [&](const PhaseRow& row) {
      out.field("name", row.name);
      out.field("path", row.path);
      out.field("depth", row.depth);
      out.key("figures").array(row.figures);
    });
    out.field("left_out", shown.left_out);
    out.key("remarks").array(shown.remarks);
  });
}

void write_leak_data(json::Writer& out, const Result& result) {
  if (!result.allocations || result.allocations->leaks.total() <= 0) return out.null();
  out.object([&] {
    write_lines(out.key("lines"), lines_of(result.allocations->leaks), 10);
    write_flames(out, result.allocations->leaks);
  });
}

void write_why_data(json::Writer& out, const Why& why) {
  if (!why.find(profile::host)) return out.null();
  out.object([&] {
    for (const char* name : {profile::host, profile::gpu, profile::cpu}) {
      const Profile* found = why.find(name);
      if (!found || found->total() <= 0) continue;
      const bool is_memory = found->quantity() == "bytes";
      out.key(name).object([&] {
        write_lines(out.key("lines"),
                    lines_of(*found, is_memory ? why.find(profile::growing) : nullptr),
                    is_memory ? 20 : 10);
        write_flames(out, *found);
      });
    }
    if (why.out_of_memory) out.key("failure").object([&] { write_failure(out, why); });
    if (!why.timeline) return;
    out.field("peak_seconds", why.timeline->peak_seconds);
    out.key("seconds").array(why.timeline->seconds);
    out.key("layers").objects(why.timeline->rows.rows(), [&](const Profile::Row& row) {
      out.field("title", line_of(why.timeline->rows, row).title());
      out.key("series").array(row.series);
    });
  });
}

}  // namespace hiwater
