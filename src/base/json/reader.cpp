#include "base/json/reader.hpp"

#include <fmt/format.h>
#include <yyjson.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text/units.hpp"
#include "hiwater/error.hpp"

namespace hiwater::json {
namespace {

// Text from a file has been checked by `TextDecoder`. The second flag lets through the raw tabs
// that some tools write in strings, and the names that Python passes in with bytes that are not
// UTF-8.
constexpr yyjson_read_flag usual_flags =
    YYJSON_READ_ALLOW_INF_AND_NAN | YYJSON_READ_ALLOW_INVALID_UNICODE;

/// Refuses any block over `max_bytes`. A value takes 16 bytes, even if its text is a single '['.
yyjson_alc limited_allocator(std::size_t max_bytes) {
  const auto resize = [](void* limit, void* block, std::size_t /*old_bytes*/, std::size_t bytes) {
    return bytes > reinterpret_cast<std::size_t>(limit) ? nullptr : std::realloc(block, bytes);
  };
  return {[](void* /*limit*/, std::size_t bytes) { return std::malloc(bytes); }, resize,
          [](void* /*limit*/, void* block) { std::free(block); },
          reinterpret_cast<void*>(max_bytes)};
}

bool is_nested_deeper_than(yyjson_val* value, int depth) {
  if (depth == 0) return true;
  // Of an object, this visits the keys too, which are never containers.
  const std::size_t children = yyjson_get_len(value) * (yyjson_is_obj(value) ? 2 : 1);
  yyjson_val* child = unsafe_yyjson_get_first(value);
  for (std::size_t at = 0; at < children; ++at, child = unsafe_yyjson_get_next(child)) {
    if (yyjson_is_ctn(child) && is_nested_deeper_than(child, depth - 1)) return true;
  }
  return false;
}

Error syntax_error(const yyjson_read_err& error, std::string_view text, const std::string& source,
                   int first_line) {
  if (error.code == YYJSON_READ_ERROR_MEMORY_ALLOCATION)
    return Error(source + ": the JSON has too many values to hold in memory", "split it");
  const bool is_truncated =
      error.code == YYJSON_READ_ERROR_UNEXPECTED_END || error.pos >= text.size();
  const std::string_view before = text.substr(0, is_truncated ? text.size() : error.pos);
  const std::string place =
      fmt::format("{}:{}:{}", source, first_line + std::ranges::count(before, '\n'),
                  before.size() - (before.rfind('\n') + 1) + 1);
  if (is_truncated) {
    return Error(place + ": the JSON ends too early",
                 "the program that wrote it may have been cut off; make the file again");
  }
  const std::string_view rest = text.substr(error.pos);
  return Error(
      fmt::format("{}: {}, found '{:.12}'", place, error.msg, rest.substr(0, rest.find('\n'))));
}

std::string written_by_yyjson(yyjson_val* value) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      yyjson_val_write(value, YYJSON_WRITE_ALLOW_INVALID_UNICODE, nullptr), std::free);
  if (!text) throw std::bad_alloc();
  return text.get();
}

}  // namespace

Node::Kind Node::kind() const {
  switch (yyjson_get_type(value_)) {
    case YYJSON_TYPE_BOOL: return Kind::boolean;
    case YYJSON_TYPE_NUM: return is_nan() ? Kind::null : Kind::number;
    case YYJSON_TYPE_STR: return Kind::text;
    case YYJSON_TYPE_ARR: return Kind::array;
    case YYJSON_TYPE_OBJ: return Kind::object;
    default: return Kind::null;
  }
}

bool Node::is_nan() const { return !std::isfinite(yyjson_get_real(value_)); }

bool Node::boolean() const {
  if (!yyjson_is_bool(value_)) reject_type("true or false");
  return yyjson_get_bool(value_);
}

double Node::number() const {
  if (!yyjson_is_num(value_)) reject_type("a number");
  if (is_nan()) reject("expected a finite number");
  return yyjson_get_num(value_);
}

std::int64_t Node::integer() const {
  if (yyjson_is_sint(value_) || (yyjson_is_uint(value_) && yyjson_get_sint(value_) >= 0))
    return yyjson_get_sint(value_);
  const double value = number();
  if (value != std::floor(value) || std::abs(value) > 0x1p62) reject("expected a whole number");
  return static_cast<std::int64_t>(value);
}

std::string_view Node::text() const {
  if (!yyjson_is_str(value_)) reject_type("text");
  return {yyjson_get_str(value_), yyjson_get_len(value_)};
}

std::vector<Node> Node::items() const {
  if (!yyjson_is_arr(value_)) reject_type("a list");
  std::vector<Node> all;
  all.reserve(yyjson_arr_size(value_));
  yyjson_arr_iter iterator = yyjson_arr_iter_with(value_);
  while (yyjson_val* item = yyjson_arr_iter_next(&iterator)) all.push_back({document_, item});
  return all;
}

std::vector<std::pair<std::string_view, Node>> Node::members() const {
  if (!yyjson_is_obj(value_)) reject_type("an object");
  std::vector<std::pair<std::string_view, Node>> all;
  all.reserve(yyjson_obj_size(value_));
  yyjson_obj_iter iterator = yyjson_obj_iter_with(value_);
  while (yyjson_val* key = yyjson_obj_iter_next(&iterator))
    all.emplace_back(Node(document_, key).text(), Node(document_, yyjson_obj_iter_get_val(key)));
  return all;
}

Node Node::at(std::string_view key) const {
  if (!yyjson_is_obj(value_)) reject_type("an object");
  yyjson_val* member = yyjson_obj_getn(value_, key.data(), key.size());
  if (!member) reject(fmt::format("\"{}\" is missing", key));
  return {document_, member};
}

std::optional<Node> Node::find(std::string_view key) const {
  const Node member(document_, yyjson_obj_getn(value_, key.data(), key.size()));
  return member.is_null() ? std::nullopt : std::optional(member);
}

std::optional<Node> Node::first_item_at(std::string_view key) const {
  yyjson_val* item = yyjson_arr_get_first(yyjson_obj_getn(value_, key.data(), key.size()));
  return item ? std::optional(Node(document_, item)) : std::nullopt;
}

std::optional<double> Node::number_at(std::string_view key) const {
  const auto member = find(key);
  return member && member->kind() == Kind::number ? std::optional(member->number()) : std::nullopt;
}

std::vector<Node> Node::items_at(std::string_view key) const {
  const auto list = find(key);
  return list ? list->items() : std::vector<Node>();
}

/// Stored series are named by this text when a parameter is a list, so fractions are written as
/// Python writes them, and not as yyjson does.
std::string Node::as_json() const {
  if (is_nan()) return "NaN";
  if (yyjson_is_real(value_)) {
    const std::string digits = fmt::format("{}", number());
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
  }
  std::vector<std::string> parts;
  if (kind() == Kind::array) {
    for (const Node& item : items()) parts.push_back(item.as_json());
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (kind() != Kind::object) return written_by_yyjson(value_);
  yyjson_obj_iter iterator = yyjson_obj_iter_with(value_);
  while (yyjson_val* key = yyjson_obj_iter_next(&iterator))
    parts.push_back(written_by_yyjson(key) + ":" +
                    Node(document_, yyjson_obj_iter_get_val(key)).as_json());
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

std::string Node::label() const {
  if (kind() == Kind::text) return std::string(text());
  return yyjson_is_real(value_) && !is_nan() ? fmt::format("{}", number()) : as_json();
}

std::string Node::label_at(std::string_view key) const {
  const auto member = find(key);
  return member ? member->label() : std::string();
}

const std::string& Node::source() const { return document_->source(); }

/// The path is searched for only when there is an error, so that a node need not carry it.
bool Node::find_path_to(const Node& wanted, std::string& path) const {
  if (value_ == wanted.value_) return true;
  const std::size_t length = path.size();
  const auto leads_there = [&](const Node& child, const std::string& step) {
    path.resize(length);
    return child.find_path_to(wanted, path += step);
  };
  std::size_t index = 0;
  for (const Node& item : kind() == Kind::array ? items() : std::vector<Node>()) {
    if (leads_there(item, fmt::format("[{}]", index++))) return true;
  }
  if (kind() != Kind::object) return false;
  for (const auto& [key, value] : members()) {
    if (leads_there(value, fmt::format("{}{}", length == 0 ? "" : ".", key))) return true;
  }
  return false;
}

void Node::reject(std::string_view why, std::string remedy) const {
  std::string path;
  document_->root().find_path_to(*this, path);
  throw Error(fmt::format("{}: {}{}{}", source(), path, path.empty() ? "" : ": ", why),
              std::move(remedy));
}

void Node::reject_type(const char* expected) const {
  reject(fmt::format("expected {}, found {:.40}", expected, as_json()));
}

bool Document::parse(std::string_view text, unsigned flags, int first_line,
                     IfTruncated if_truncated) {
  const yyjson_alc allocator = limited_allocator(std::max<std::size_t>(512 * mib, 8 * text.size()));
  yyjson_read_err error{};
  // yyjson writes to the text only with YYJSON_READ_INSITU.
  parsed_ = yyjson_read_opts(const_cast<char*>(text.data()), text.size(), usual_flags | flags,
                             &allocator, &error);
  if (!parsed_) {
    // A cut in the middle of a token, such as "Infinity", may be reported as a bad token.
    constexpr std::size_t longest_token = 16;
    if (if_truncated == IfTruncated::return_false &&
        (error.code == YYJSON_READ_ERROR_UNEXPECTED_END ||
         error.pos + longest_token >= text.size()))
      return false;
    throw syntax_error(error, text, source_, first_line);
  }
  if (yyjson_val* top = yyjson_doc_get_root(parsed_);
      yyjson_doc_get_val_count(parsed_) > max_depth && is_nested_deeper_than(top, max_depth)) {
    yyjson_doc_free(parsed_);
    throw Error(fmt::format("{}:{}: expected at most {} levels of nesting", source_, first_line,
                            max_depth));
  }
  return true;
}

Document::Document(std::string_view text, std::string source, Dialect dialect)
    : source_(std::move(source)) {
  constexpr unsigned comments = YYJSON_READ_ALLOW_COMMENTS | YYJSON_READ_ALLOW_TRAILING_COMMAS;
  parse(text, dialect == Dialect::with_comments ? comments : 0, 1, IfTruncated::fail);
}

/// yyjson copies all the text that it is given, so it gets a window that grows until the value
/// fits.
Document::Document(TextBuffer& input, std::string source, std::size_t expected_bytes)
    : source_(std::move(source)) {
  for (std::size_t window = expected_bytes;; window *= 4) {
    input.fill(window);
    const bool is_all = !input.has_more() && input.text().size() <= window;
    if (parse(input.text().substr(0, window), YYJSON_READ_STOP_WHEN_DONE, input.line(),
              is_all ? IfTruncated::fail : IfTruncated::return_false))
      break;
  }
  input.consume(text_bytes());
}

Document::~Document() { yyjson_doc_free(parsed_); }

Node Document::root() const { return {this, yyjson_doc_get_root(parsed_)}; }

std::size_t Document::text_bytes() const { return yyjson_doc_get_read_size(parsed_); }

}  // namespace hiwater::json
