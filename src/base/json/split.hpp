#pragma once

// Finds where JSON documents begin and end. It only guesses: `Document` then parses each.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/reader.hpp"

namespace hiwater::json {

/// A part of a text that should be one JSON object.
struct Extent {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The next object that starts a line, or is in a list that does. Console noise may come before it,
/// and other objects after.
std::optional<Extent> next_document(std::string_view text, std::size_t from);

/// Adds some more of a file to the text. False at its end.
using AppendBlock = std::function<bool(std::string&)>;

/// An object whose last member is a long list, read a part at a time: read whole, it would take
/// three times its size. It must be indented by two spaces a level. Anything else throws, and is
/// for `Document` to read or to find fault with.
class SlicedDocument {
 public:
  SlicedDocument(AppendBlock append_block, std::string_view list_name);

  /// The object, with its list empty.
  Node head() const { return head_->root(); }

  /// The next of the list's items, which are valid until the next call. Nothing at its end.
  std::optional<std::vector<Node>> next_items();

 private:
  AppendBlock append_block_;
  std::string text_;
  bool has_more_ = true;
  std::optional<Document> head_;
  std::optional<Document> slice_;
};

}  // namespace hiwater::json
