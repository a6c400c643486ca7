#include "base/json/split.hpp"

#include "base/text/units.hpp"
#include "hiwater/error.hpp"

namespace hiwater::json {
namespace {

std::size_t next_object(std::string_view text, std::size_t from) {
  for (std::size_t at = from; (at = text.find('{', at)) != std::string_view::npos; ++at) {
    const std::size_t before =
        at == from ? std::string_view::npos : text.find_last_not_of(" \t[,", at - 1);
    const std::size_t after = text.find_first_not_of(" \t\n", at + 1);
    const bool starts_line =
        before == std::string_view::npos || before < from || text[before] == '\n';
    // github-action-benchmark keeps its data in a script that only assigns it.
    const bool is_assigned =
        !starts_line && text.substr(0, before + 1).ends_with("BENCHMARK_DATA =");
    if ((starts_line || is_assigned) && (after == std::string_view::npos || text[after] == '"'))
      return at;
  }
  return std::string_view::npos;
}

/// Just past the brace that closes the object at `at`, or else the end.
std::size_t object_end(std::string_view text, std::size_t at) {
  for (int depth = 0; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
    if (text[at] != '"') continue;
    for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
      if (text[at] == '\\') ++at;
    }
  }
  return text.size();
}

[[noreturn]] void cannot_slice() { throw Error("the JSON is not laid out to be read in parts"); }

}  // namespace

std::optional<Extent> next_document(std::string_view text, std::size_t from) {
  const std::size_t begin = next_object(text, from);
  if (begin == std::string_view::npos) return std::nullopt;
  // An indented document ends at the first brace in column 0, which saves looking at every byte.
  const bool is_indented =
      text.substr(begin).starts_with("{\n ") && (begin == 0 || text[begin - 1] == '\n');
  const std::size_t brace = is_indented ? text.find("\n}", begin) : std::string_view::npos;
  const bool is_last = brace != std::string_view::npos &&
                       text.find_first_not_of(" \n", brace + 2) == std::string_view::npos;
  return Extent{begin, is_last ? brace + 2 : object_end(text, begin)};
}

SlicedDocument::SlicedDocument(AppendBlock append_block, std::string_view list_name)
    : append_block_(std::move(append_block)) {
  const std::string opening = "\n  \"" + std::string(list_name) + "\": [";
  append_block_(text_);
  const std::size_t list_at = text_.find(opening);
  if (list_at == std::string::npos) cannot_slice();
  head_.emplace(text_.substr(0, list_at + opening.size()) + "]}", "");
  text_.erase(0, list_at + opening.size() - 1);
}

std::optional<std::vector<Node>> SlicedDocument::next_items() {
  constexpr std::string_view between_items = ",\n    {";
  constexpr std::string_view closing = "]\n}\n";
  while (has_more_) {
    has_more_ = append_block_(text_);
    if (!has_more_ && !text_.ends_with(closing)) cannot_slice();
    const std::size_t end = has_more_ ? text_.rfind(between_items) : text_.size() - closing.size();
    if (end == std::string::npos && text_.size() > mib) cannot_slice();
    if (end == std::string::npos) continue;
    text_[end] = ']';
    slice_.emplace(std::string_view(text_).substr(0, end + 1), "");
    text_.erase(0, end).front() = '[';
    return slice_->root().items();
  }
  return std::nullopt;
}

}  // namespace hiwater::json
