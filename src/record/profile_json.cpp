#include "record/profile_json.hpp"

namespace hiwater {
namespace {

/// A row's one number, whose name says what it is.
std::string_view quantity_of(const json::Node& row) {
  for (const auto& [name, value] : row.members()) {
    if (value.kind() == json::Node::Kind::number) return name;
  }
  row.reject("expected an amount, such as \"bytes\"");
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

void write_profiles(json::Writer& out, const std::vector<Profile>& profiles) {
  out.object([&] {
    for (const Profile& profile : profiles) {
      out.key(profile.name()).objects(profile.rows(), [&](const Profile::Row& row) {
        out.field_unless_empty("kind", row.kind);
        out.field(profile.quantity(), row.value);
        write_stack(out.key("stack"), profile.stacks().stack_at(row.stack));
      });
    }
  });
}

std::vector<Profile> read_profiles(const json::Node& node) {
  std::vector<Profile> profiles;
  for (const auto& [name, list] : node.members()) {
    if (list.kind() != json::Node::Kind::array) continue;
    const std::vector<json::Node> rows = list.items();
    Profile& profile = profiles.emplace_back(
        std::string(name), std::string(rows.empty() ? "" : quantity_of(rows.front())));
    for (const json::Node& row : rows)
      profile.add(row.label_at("kind"), stack_at(row), row.at(profile.quantity()).number());
  }
  return profiles;
}

}  // namespace hiwater
