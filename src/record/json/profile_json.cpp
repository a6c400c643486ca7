#include "record/json/profile_json.hpp"

#include <cmath>

namespace hiwater {
namespace {

/// The name of a row's first numeric member, such as "bytes", which is the profile's quantity.
std::string_view quantity_of(const json::Node& row) {
  for (const auto& [name, value] : row.members()) {
    if (value.kind() == json::Node::Kind::number) return name;
  }
  row.reject("expected an amount, such as \"bytes\"");
}

void write_row(json::Writer& out, const Profile& profile, const Profile::Row& row) {
  out.field_unless_empty("kind", row.kind);
  out.field(profile.quantity(), row.value);
  out.field_unless_empty("label", row.label);
  out.field_unless_empty("part", row.detail.part);
  out.field_unless_empty("note", row.detail.note);
  if (row.count > 0) out.field("blocks", row.count);
  if (row.standard_error > 0) out.field("standard_error", std::round(row.standard_error));
  if (row.processes > 0) out.field("processes", row.processes);
  if (row.site) out.field("site", *row.site);
  out.field_unless_empty("source", row.source);
  if (!row.series.empty()) out.key("series").array(row.series);
  if (!row.by_rank.empty()) out.key("by_rank").array(row.by_rank);
  write_stack(out.key("stack"), profile.stacks().stack_at(row.stack));
}

void write_rows(json::Writer& out, const Profile& profile) {
  out.key(profile.name()).objects(profile.rows(), [&](const Profile::Row& row) {
    write_row(out, profile, row);
  });
}

std::vector<double> numbers_at(const json::Node& owner, std::string_view key) {
  std::vector<double> numbers;
  for (const json::Node& item : owner.items_at(key)) numbers.push_back(item.number());
  return numbers;
}

void read_row(const json::Node& node, Profile& profile) {
  const Stack stack = stack_at(node);
  Profile::Row& row =
      profile.add(node.label_at("kind"), stack, node.at(profile.quantity()).number(),
                  node.label_at("label"), {node.label_at("part"), node.label_at("note")});
  row.count = node.integer_at<std::int64_t>("blocks");
  row.standard_error = node.number_at("standard_error").value_or(0);
  row.processes = node.integer_at("processes");
  if (const auto site = node.integer_at<std::size_t>("site");
      node.find("site") && site < stack.size())
    row.site = site;
  row.source = node.label_at("source");
  row.series = numbers_at(node, "series");
  row.by_rank = numbers_at(node, "by_rank");
}

void read_rows(const json::Node& owner, Profile& profile) {
  for (const json::Node& row : owner.items_at(profile.name())) read_row(row, profile);
}

}  // namespace

void write_stack(json::Writer& out, const Stack& stack) {
  out.objects(stack, [&](const StackFrame& frame) {
    out.field_or_null("function", frame.function);
    out.field_or_null("file", frame.file);
    out.field("line", frame.line > 0 ? std::optional(frame.line) : std::nullopt);
    out.field_unless_empty("module", frame.module);
    if (frame.address != 0) out.field("address", frame.address);
  });
}

Stack stack_at(const json::Node& owner) {
  Stack stack;
  for (const json::Node& frame : owner.items_at("stack")) {
    stack.push_back({frame.label_at("function"), frame.label_at("file"), frame.integer_at("line"),
                     frame.label_at("module"), frame.integer_at<std::uint64_t>("address")});
  }
  return stack;
}

void write_why(json::Writer& out, const Why& why) {
  out.object([&] {
    for (const Profile& profile : why.profiles) write_rows(out, profile);
    if (const auto& failure = why.out_of_memory) {
      out.key("out_of_memory").object([&] {
        out.field("memory", failure->memory);
        out.field_unless_empty("outcome", failure->outcome);
        write_row(out, failure->request, failure->request.rows().at(0));
        if (failure->seconds) out.field("seconds", *failure->seconds);
        out.field_unless_empty("phase", failure->phase);
        out.field_unless_empty("cause", failure->cause);
        if (failure->device_free) out.field("device_free", *failure->device_free);
        if (failure->has_expandable_segments) out.field("expandable_segments", true);
        write_rows(out, failure->held);
        if (!failure->pinned.rows().empty()) write_rows(out, failure->pinned);
      });
    }
    if (!why.timeline) return;
    out.key("timeline").object([&] {
      out.field("peak_seconds", why.timeline->peak_seconds);
      out.key("seconds").array(why.timeline->seconds);
      write_rows(out, why.timeline->rows);
    });
  });
}

Why read_why(const json::Node& node) {
  Why why;
  for (const auto& [name, list] : node.members()) {
    if (list.kind() != json::Node::Kind::array) continue;
    const std::vector<json::Node> rows = list.items();
    Profile& profile = why.profiles.emplace_back(
        std::string(name), std::string(rows.empty() ? "" : quantity_of(rows.front())));
    for (const json::Node& row : rows) read_row(row, profile);
  }
  if (const auto failure = node.find("out_of_memory")) {
    OutOfMemory& out_of_memory =
        why.out_of_memory.emplace(OutOfMemory{.memory = failure->label_at("memory"),
                                              .outcome = failure->label_at("outcome"),
                                              .seconds = failure->number_at("seconds"),
                                              .phase = failure->label_at("phase"),
                                              .cause = failure->label_at("cause"),
                                              .device_free = failure->number_at("device_free")});
    if (const auto expandable = failure->find("expandable_segments"))
      out_of_memory.has_expandable_segments = expandable->boolean();
    read_row(*failure, out_of_memory.request);
    read_rows(*failure, out_of_memory.held);
    read_rows(*failure, out_of_memory.pinned);
  }
  if (const auto timeline = node.find("timeline")) {
    why.timeline =
        StackedTimeline{numbers_at(*timeline, "seconds"), timeline->at("peak_seconds").number()};
    read_rows(*timeline, why.timeline->rows);
  }
  return why;
}

}  // namespace hiwater
