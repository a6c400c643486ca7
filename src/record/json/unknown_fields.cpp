#include "record/json/unknown_fields.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace hiwater {
namespace {

using Kind = json::Node::Kind;

// Every key in the unknown fields starts with one of these marks. A known member appears only as
// the path to unknown members, which are dropped if the record loses that known member.
constexpr char unknown_mark = '+';
constexpr char known_mark = '.';

/// Finds members by name. Needs no hash table as long as they are looked up in order.
class MemberFinder {
 public:
  explicit MemberFinder(const json::Node& object) : members_(object.members()) {}

  const json::Node* find(std::string_view name) {
    if (next_ < members_.size() && members_[next_].first == name) return &members_[next_++].second;
    for (std::size_t at = index_by_name_.empty() ? 0 : members_.size(); at < members_.size(); ++at)
      index_by_name_.emplace(members_[at].first, at);
    const auto found = index_by_name_.find(name);
    if (found == index_by_name_.end()) return nullptr;
    next_ = found->second;
    return &members_[next_++].second;
  }

 private:
  std::vector<std::pair<std::string_view, json::Node>> members_;
  std::unordered_map<std::string_view, std::size_t> index_by_name_;
  std::size_t next_ = 0;
};

std::string difference(const json::Node& original, const json::Node& known);

std::string difference_of_lists(const json::Node& original, const json::Node& known) {
  const std::vector<json::Node> ours = known.items();
  if (ours.empty() || ours.front().kind() != Kind::object) return "";
  const std::vector<json::Node> theirs = original.items();
  std::vector<std::string> parts;
  for (std::size_t at = 0; ours.size() == theirs.size() && at < ours.size(); ++at)
    parts.push_back(difference(theirs[at], ours[at]));
  if (std::ranges::all_of(parts, &std::string::empty)) return "";
  json::Writer out;
  out.array(parts, [&](const std::string& part) { out.raw(part.empty() ? "null" : part); });
  return out.take();
}

std::string difference(const json::Node& original, const json::Node& known) {
  if (original.kind() != known.kind()) return "";
  if (known.kind() == Kind::array) return difference_of_lists(original, known);
  if (known.kind() != Kind::object) return "";
  MemberFinder ours(known);
  json::Writer out;
  bool has_any = false;
  out.object([&] {
    for (const auto& [name, value] : original.members()) {
      const json::Node* known_value = ours.find(name);
      const std::string inner = known_value ? difference(value, *known_value) : "";
      if (!known_value) write_node(out.key(unknown_mark + std::string(name)), value);
      if (!inner.empty()) out.key(known_mark + std::string(name)).raw(inner);
      has_any = has_any || !known_value || !inner.empty();
    }
  });
  return has_any ? out.take() : "";
}

void write_merged(json::Writer& out, const json::Node& known, const json::Node& unknown) {
  if (known.kind() == Kind::array && unknown.kind() == Kind::array &&
      known.items().size() == unknown.items().size()) {
    const std::vector<json::Node> unknown_parts = unknown.items();
    std::size_t at = 0;
    out.array(known.items(),
              [&](const json::Node& item) { write_merged(out, item, unknown_parts[at++]); });
  } else if (known.kind() == Kind::object && unknown.kind() == Kind::object) {
    MemberFinder ours(known);
    MemberFinder unknown_parts(unknown);
    out.object([&] {
      for (const auto& [name, value] : known.members()) {
        const json::Node* inner = unknown_parts.find(known_mark + std::string(name));
        inner ? write_merged(out.key(name), value, *inner) : write_node(out.key(name), value);
      }
      for (const auto& [name, value] : unknown.members()) {
        if (name.front() == unknown_mark && !ours.find(name.substr(1)))
          write_node(out.key(name.substr(1)), value);
      }
    });
  } else {
    write_node(out, known);
  }
}

}  // namespace

void write_node(json::Writer& out, const json::Node& node) {
  switch (node.kind()) {
    case Kind::null: return out.null();
    case Kind::boolean: return out.value(node.boolean());
    case Kind::text: return out.value(node.text());
    case Kind::number:
      // A large integer, such as an id, would lose digits as a double.
      return std::abs(node.number()) < 0x1p53 ? out.value(node.number()) : out.raw(node.as_json());
    case Kind::array:
      return out.array(node.items(), [&](const json::Node& item) { write_node(out, item); });
    case Kind::object:
      return out.object([&] {
        for (const auto& [name, value] : node.members()) write_node(out.key(name), value);
      });
  }
}

std::string unknown_fields_of(const json::Node& original, std::string_view known) {
  return difference(original, json::Document(known, original.source()).root());
}

std::optional<json::Node> unknown_fields_within(const json::Node& unknown,
                                                const std::string& name) {
  return unknown.find(known_mark + name);
}

std::string with_unknown_fields(std::string_view known, const json::Node& unknown) {
  json::Writer out;
  write_merged(out, json::Document(known, "record").root(), unknown);
  return out.take();
}

}  // namespace hiwater
