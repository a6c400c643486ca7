#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater::json {

class Document;

/// A value in a document, which must outlive it. Asking for the wrong type throws an `Error` that
/// names the file and the place.
class Node {
 public:
  enum class Kind { null, boolean, number, text, array, object };

  Kind kind() const;
  bool is_null() const { return kind() == Kind::null; }
  bool is_nan() const;  ///< A null that was a bare NaN or infinity in the file.

  bool boolean() const;
  double number() const;
  std::int64_t integer() const;
  std::string_view text() const;
  std::vector<Node> items() const;
  std::vector<std::pair<std::string_view, Node>> members() const;

  Node at(std::string_view key) const;

  /// Nothing if the member is absent or null, or this is no object.
  std::optional<Node> find(std::string_view key) const;

  /// Nothing unless that member is a number.
  std::optional<double> number_at(std::string_view key) const;

  /// The items of that member, or none if it is absent.
  std::vector<Node> items_at(std::string_view key) const;
  /// That member, or 0 if it is absent. For ids and counts, and never for a figure.
  template <class Integer = int>
  Integer integer_at(std::string_view key) const {
    const auto member = find(key);
    return member ? static_cast<Integer>(member->integer()) : 0;
  }
  /// That member as `label()` gives it, or empty.
  std::string label_at(std::string_view key) const;

  /// Text as it is, and anything else as JSON.
  std::string label() const;

  /// As it was read, with NaN for what was not finite.
  std::string as_json() const;

  /// The file, for messages.
  const std::string& source() const;

  [[noreturn]] void reject(std::string_view why, std::string remedy = {}) const;

 private:
  friend class Document;
  struct Access;

  const Document* document_ = nullptr;
  std::array<std::uintptr_t, 2> element_{};  // simdjson's, kept out of this header.
};

/// Bare NaN and infinities, which real files hold, are read as null.
class Document {
 public:
  static constexpr int most_depth = 100;
  static constexpr std::size_t padding = 64;

  /// `first_line` is that of `text` in its file, for messages, or 0 if it is all of the file.
  /// A caller that has `padding` readable bytes after the text saves a copy of it.
  Document(std::string_view text, const std::string& source, int first_line = 0,
           bool is_padded = false);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  Node root() const;
  const std::string& source() const { return source_; }

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
  std::string source_;
};

}  // namespace hiwater::json
