#include "formats/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>

#include "base/text.hpp"
#include "record/record_json.hpp"

namespace hiwater {
namespace {

/// Two cases with one name and the same parameters stay two.
void number_twins(Record& record) {
  std::unordered_map<std::string, int> seen;
  for (Result& result : record.results) {
    const int count = ++seen[case_key(result)];
    if (count > 1) result.params["occurrence"] = std::to_string(count);
  }
}

/// The records of one file, as its readers find them.
class FileRecords {
 public:
  /// Returns whether there was a record.
  bool take(const Format& format, MaybeRecord record) {
    if (!record) return false;
    is_recognised_ = true;
    if (format.source) record->source = {format.source};
    if (format.may_be_empty || !record->results.empty()) records_.push_back(std::move(*record));
    return true;
  }

  bool is_recognised() const { return is_recognised_; }

  std::vector<Record> checked(const std::string& source) && {
    for (Record& record : records_) {
      number_twins(record);
      require_storable(record, source);
    }
    return std::move(records_);
  }

 private:
  std::vector<Record> records_;
  bool is_recognised_ = false;
};

/// Tries each format that has such a reader, until one gives a record.
template <class Reader, class... Inputs>
bool read_with_any(FileRecords& found, Reader Format::*reader, const Inputs&... inputs) {
  for (const Format& format : all_formats()) {
    if (format.*reader && found.take(format, (format.*reader)(inputs...))) return true;
  }
  return false;
}

/// Whether nothing but JSON could come of it.
bool is_plainly_json(std::string_view text) {
  const auto first = json::next_document(text, 0);
  return (first ? first->begin : std::string_view::npos) == text.find_first_not_of(" \t\n");
}

FileRecords read_json(const TextInput& input) {
  const std::string_view text = input.text;
  FileRecords found;
  std::deque<json::Document> documents;  // Only those that `others` point into live on.
  std::vector<json::Node> others;
  int line = 1;
  std::size_t counted_to = 0;
  for (auto part = json::next_document(text, 0); part;
       part = json::next_document(text, part->end)) {
    line +=
        static_cast<int>(std::count(text.begin() + counted_to, text.begin() + part->begin, '\n'));
    counted_to = part->begin;
    const json::Node root = documents
                                .emplace_back(text.substr(part->begin, part->end - part->begin),
                                              input.source, line, input.is_padded)
                                .root();
    if (read_with_any(found, &Format::read_document, root, input.hints)) {
      documents.pop_back();
    } else {
      others.push_back(root);
    }
  }
  if (!others.empty() && !read_with_any(found, &Format::read_rounds, others) &&
      found.is_recognised())
    others.front().reject("one JSON object among the records is in no known format");
  return found;
}

}  // namespace

std::span<const Format> all_formats() {
  static const std::array all{
#define HIWATER_FORMAT(name) name##_format(),
#include "formats/formats.def"
#undef HIWATER_FORMAT
  };
  return all;
}

std::string titles_of_formats() {
  std::vector<std::string> titles;
  for (const Format& format : all_formats()) {
    if (std::find(titles.begin(), titles.end(), format.title) == titles.end())
      titles.emplace_back(format.title);
  }
  return fmt::format("{} and {}", join({titles.begin(), titles.end() - 1}, ", "), titles.back());
}

bool has_telltale_key(std::string_view text) {
  for (const Format& format : all_formats()) {
    for (const std::string_view key : words(format.telltale_keys)) {
      if (text.find(fmt::format("\"{}\"", key)) != std::string_view::npos) return true;
    }
  }
  return false;
}

std::vector<Record> read_any_format(const TextInput& input) {
  FileRecords found;
  std::exception_ptr broken_json;
  try {
    found = read_json(input);
  } catch (const Error&) {
    broken_json = std::current_exception();  // It may only be noise above a table.
  }
  if (!found.is_recognised() && !is_plainly_json(input.text))
    read_with_any(found, &Format::read_text, input);
  if (!found.is_recognised() && broken_json) std::rethrow_exception(broken_json);
  return std::move(found).checked(input.source);
}

std::vector<Record> read_in_slices(const std::string& source,
                                   const std::function<json::AppendBlock()>& open) {
  FileRecords found;
  for (const Format& format : all_formats()) {
    if (format.read_in_slices && found.take(format, format.read_in_slices(open()))) break;
  }
  return std::move(found).checked(source);
}

}  // namespace hiwater
