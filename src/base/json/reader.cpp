#include "base/json/reader.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <bit>
#include <cmath>

#include "base/json/repair.hpp"
#include "hiwater/error.hpp"

namespace hiwater::json {

using simdjson::dom::element;
using simdjson::dom::element_type;

struct Document::Parsed {
  simdjson::dom::parser parser;
  element root;
};

struct Node::Access {
  static element of(const Node& node) { return std::bit_cast<element>(node.element_); }

  static Node make(const Document* document, element value) {
    Node node;
    node.document_ = document;
    node.element_ = std::bit_cast<decltype(node.element_)>(value);
    return node;
  }

  template <class T>
  static T get(const Node& node, const char* expected) {
    T value{};
    if (of(node).get(value) == simdjson::SUCCESS) return value;
    node.reject(fmt::format("expected {}, found {:.40}", expected, node.as_json()));
  }

  /// Searched for only when there is an error, so that a node need not carry its path.
  static bool find_path(const Node& from, const Node& wanted, std::string& path) {
    if (from.element_ == wanted.element_) return true;
    const std::size_t length = path.size();
    const auto leads_there = [&](const Node& child, const std::string& step) {
      path.resize(length);
      return find_path(child, wanted, path += step);
    };
    std::size_t index = 0;
    for (const Node& item : from.kind() == Kind::array ? from.items() : std::vector<Node>()) {
      if (leads_there(item, fmt::format("[{}]", index++))) return true;
    }
    if (from.kind() != Kind::object) return false;
    for (const auto& [key, value] : from.members()) {
      if (leads_there(value, fmt::format("{}{}", length == 0 ? "" : ".", key))) return true;
    }
    return false;
  }
};

Node::Kind Node::kind() const {
  switch (Access::of(*this).type()) {
    case element_type::NULL_VALUE: return Kind::null;
    case element_type::BOOL: return Kind::boolean;
    case element_type::STRING: return Kind::text;
    case element_type::ARRAY: return Kind::array;
    case element_type::OBJECT: return Kind::object;
    default: return is_nan() ? Kind::null : Kind::number;
  }
}

bool Node::is_nan() const {
  double value = 0;
  return Access::of(*this).get(value) == simdjson::SUCCESS &&
         value == std::numeric_limits<double>::lowest();
}

bool Node::boolean() const { return Access::get<bool>(*this, "true or false"); }
double Node::number() const {
  if (is_nan()) reject("expected a finite number");
  return Access::get<double>(*this, "a number");
}
std::string_view Node::text() const { return Access::get<std::string_view>(*this, "text"); }

std::int64_t Node::integer() const {
  if (std::int64_t exact = 0; Access::of(*this).get(exact) == simdjson::SUCCESS) return exact;
  const double value = number();
  if (value != std::floor(value) || std::abs(value) > 0x1p62) reject("expected a whole number");
  return static_cast<std::int64_t>(value);
}

std::vector<Node> Node::items() const {
  const auto array = Access::get<simdjson::dom::array>(*this, "a list");
  std::vector<Node> all;
  all.reserve(array.size());
  for (const element item : array) all.push_back(Access::make(document_, item));
  return all;
}

std::vector<std::pair<std::string_view, Node>> Node::members() const {
  const auto object = Access::get<simdjson::dom::object>(*this, "an object");
  std::vector<std::pair<std::string_view, Node>> all;
  all.reserve(object.size());
  for (const auto member : object)
    all.emplace_back(member.key, Access::make(document_, member.value));
  return all;
}

Node Node::at(std::string_view key) const {
  element value;
  if (Access::get<simdjson::dom::object>(*this, "an object").at_key(key).get(value) !=
      simdjson::SUCCESS) {
    reject(fmt::format("\"{}\" is missing", key));
  }
  return Access::make(document_, value);
}

std::optional<Node> Node::find(std::string_view key) const {
  element value;
  if (Access::of(*this).at_key(key).get(value) != simdjson::SUCCESS) return std::nullopt;
  const Node member = Access::make(document_, value);
  return member.is_null() ? std::nullopt : std::optional(member);
}

std::optional<double> Node::number_at(std::string_view key) const {
  const auto member = find(key);
  return member && member->kind() == Kind::number ? std::optional(member->number()) : std::nullopt;
}

std::vector<Node> Node::items_at(std::string_view key) const {
  const auto list = find(key);
  return list ? list->items() : std::vector<Node>();
}

std::string Node::as_json() const {
  std::string text = simdjson::minify(Access::of(*this));
  if (kind() == Kind::text) return text;
  for (std::size_t at = 0; (at = text.find(nan_stand_in, at)) != std::string::npos;)
    text.replace(at, nan_stand_in.size(), "NaN");
  return text;
}

std::string Node::label() const {
  if (kind() == Kind::text) return std::string(text());
  if (Access::of(*this).type() == element_type::DOUBLE && !is_nan())
    return fmt::format("{}", number());
  return as_json();
}

std::string Node::label_at(std::string_view key) const {
  const auto member = find(key);
  return member ? member->label() : std::string();
}

const std::string& Node::source() const { return document_->source(); }

void Node::reject(std::string_view why, std::string remedy) const {
  std::string path;
  Access::find_path(document_->root(), *this, path);
  throw Error(fmt::format("{}: {}{}{}", document_->source(), path, path.empty() ? "" : ": ", why),
              std::move(remedy));
}

Document::Document(std::string_view text, const std::string& source, int first_line, bool is_padded)
    : parsed_(std::make_unique<Parsed>()),
      source_(first_line > 0 ? fmt::format("{}:{}", source, first_line) : source) {
  static_assert(padding >= simdjson::SIMDJSON_PADDING);
  const auto parse = [&](std::string_view strict) {
    const bool copies = !is_padded || strict.data() != text.data();
    const auto status = parsed_->parser.allocate(strict.size(), most_depth + 1);
    return status != simdjson::SUCCESS
               ? status
               : parsed_->parser.parse(strict.data(), strict.size(), copies).get(parsed_->root);
  };
  if (parse(text) == simdjson::SUCCESS) return;
  if (const auto status = parse(repaired(text, source, std::max(first_line, 1)));
      status != simdjson::SUCCESS) {
    throw Error(fmt::format("{}: {}", source_, simdjson::error_message(status)));
  }
}

Document::~Document() = default;

Node Document::root() const { return Node::Access::make(this, parsed_->root); }

}  // namespace hiwater::json
