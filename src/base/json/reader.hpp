#pragma once

// Parses JSON with yyjson, and gives errors that name the file and the place.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/text_buffer.hpp"

// NOLINTBEGIN(readability-identifier-naming): the library's own names.
struct yyjson_doc;
struct yyjson_val;
// NOLINTEND(readability-identifier-naming)

namespace hiwater::json {

class Document;

/// A value in a document, which must outlive it. Asking for the wrong type throws an `Error` that
/// names the file and the value's path, as in "f.json: results[1].time: expected a number".
class Node {
 public:
  enum class Kind { null, boolean, number, text, array, object };

  /// NaN and the infinities, which real files hold, are of the kind `null`.
  Kind kind() const;
  bool is_null() const { return kind() == Kind::null; }
  bool is_nan() const;  ///< Also true of an infinity.

  bool boolean() const;
  double number() const;
  std::int64_t integer() const;
  std::string_view text() const;
  std::vector<Node> items() const;
  std::vector<std::pair<std::string_view, Node>> members() const;

  /// The member `key`. Throws if it is absent.
  Node at(std::string_view key) const;
  /// Empty if the member is absent or null, or if this is not an object.
  std::optional<Node> find(std::string_view key) const;
  /// The first item of the member `key`. Empty unless that is a list with items.
  std::optional<Node> first_item_at(std::string_view key) const;
  /// Empty unless the member is a number.
  std::optional<double> number_at(std::string_view key) const;
  /// The items of the member, or none if it is absent.
  std::vector<Node> items_at(std::string_view key) const;
  /// The member, or 0 if it is absent. For ids and counts, and never for a measurement.
  template <class Integer = int>
  Integer integer_at(std::string_view key) const {
    const auto member = find(key);
    return member ? static_cast<Integer>(member->integer()) : 0;
  }
  /// The member's `label`, or an empty string if it is absent.
  std::string label_at(std::string_view key) const;

  /// A string's text, or any other value as JSON.
  std::string label() const;
  /// The value as JSON without spaces. A number that is not finite is written as NaN.
  std::string as_json() const;

  /// The file's name, for error messages.
  const std::string& source() const;
  [[noreturn]] void reject(std::string_view why, std::string remedy = {}) const;

 private:
  friend class Document;
  Node(const Document* document, yyjson_val* value) : document_(document), value_(value) {}

  [[noreturn]] void reject_type(const char* expected) const;
  bool find_path_to(const Node& wanted, std::string& path) const;

  const Document* document_;
  yyjson_val* value_;
};

class Document {
 public:
  static constexpr int max_depth = 100;
  enum class Dialect { plain, with_comments };  ///< The second also allows trailing commas.

  Document(std::string_view text, std::string source, Dialect dialect = Dialect::plain);

  /// Parses the value at the start of `input`, reads as much as that takes, and consumes it.
  /// `expected_bytes` is a guess at its size, and affects only the speed.
  Document(TextBuffer& input, std::string source, std::size_t expected_bytes);

  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  Node root() const;
  std::size_t text_bytes() const;
  const std::string& source() const { return source_; }
  void set_source(std::string source) { source_ = std::move(source); }

 private:
  enum class IfTruncated { fail, return_false };
  bool parse(std::string_view text, unsigned flags, int first_line, IfTruncated if_truncated);

  yyjson_doc* parsed_ = nullptr;
  std::string source_;
};

}  // namespace hiwater::json
