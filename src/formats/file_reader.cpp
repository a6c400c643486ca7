#include "formats/file_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "formats/formats.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t min_detection_bytes = 256 * kib;
constexpr std::size_t max_detection_bytes = 16 * mib;

/// Gives a repeated case the parameter "occurrence", and a repeated metric the suffix "_counter".
void disambiguate_duplicates(Record& record) {
  std::unordered_map<std::string, int> seen;
  for (Result& result : record.results) {
    const int count = ++seen[case_key(result)];
    if (count > 1) result.params["occurrence"] = std::to_string(count);
    std::unordered_set<std::string_view> names;
    for (Metric& metric : result.metrics) {
      while (!names.insert(metric.name).second) metric.name += "_counter";
    }
  }
}

/// Whether the text is blank, or has a JSON object as its first content. Text parsers then skip it.
bool starts_with_json(std::string_view text) {
  const auto first = json::next_document(text, 0);
  return (first ? first->begin : npos) == text.find_first_not_of(" \t\n");
}

/// Reads until `text` has `size` bytes, and returns false if the file ends first. Reserves the
/// padding that the JSON parser needs.
bool read_at_least(std::string& text, std::size_t size, const json::AppendBlock& append_block,
                   const std::string& source) {
  bool has_more = true;
  while (has_more && text.size() < size) {
    has_more = append_block(text);
    if (text.size() > max_input_bytes)
      throw Error(fmt::format("cannot read {}: longer than {} bytes", source, max_input_bytes));
  }
  text.reserve(text.size() + json::Document::padding);
  return has_more;
}

}  // namespace

bool FileReader::emit(const Format& format, MaybeRecord record, const std::string& location) {
  if (!record) return false;
  is_recognised_ = true;
  if (format.source) record->source = {format.source};
  if (record->results.empty() && !format.may_be_empty) return true;
  disambiguate_duplicates(*record);
  require_storable(*record, location);
  has_records_ = true;
  on_record_(std::move(*record));
  return true;
}

bool FileReader::read_document(const json::Node& root) {
  for (const Format& format : all_formats()) {
    if (format.read_document && emit(format, format.read_document(root, hints_), root.source()))
      return true;
  }
  if (log_reader_) return log_reader_->add(root);
  for (const Format& format : all_formats()) {
    auto reader = format.make_log_reader ? format.make_log_reader() : nullptr;
    if (!reader || !reader->add(root)) continue;
    log_reader_ = std::move(reader);
    log_format_ = &format;
    return true;
  }
  return false;
}

/// Parses the complete JSON objects in `text`, and returns the number of bytes consumed.
std::size_t FileReader::read_documents(std::string_view text, bool is_last) {
  std::size_t consumed = 0;
  const auto advance_to = [&](std::size_t end) {
    line_ += static_cast<int>(std::count(text.begin() + consumed, text.begin() + end, '\n'));
    return consumed = end;
  };
  for (auto part = json::next_document(text, 0); part;
       part = json::next_document(text, part->end)) {
    advance_to(part->begin);
    if (!is_last && part->end == text.size()) return consumed;
    const bool is_only_document =
        is_last && !is_recognised_ && !log_reader_ && !json::next_document(text, part->end);
    const json::Document document(text.substr(consumed, part->end - consumed), source_,
                                  is_only_document && line_ == 1 ? 0 : line_, true);
    if (!read_document(document.root()) && !unknown_object_error_)
      unknown_object_error_ = std::make_exception_ptr(
          Error(document.source() + ": one JSON object among the records is in no known format"));
    if (is_only_document) break;
    advance_to(part->end);
  }
  return is_last ? text.size() : advance_to(std::max(consumed, text.rfind('\n') + 1));
}

void FileReader::finish_documents() {
  if (unknown_object_error_ && is_recognised_ && !log_reader_)
    std::rethrow_exception(unknown_object_error_);
  if (!log_reader_) return;
  for (Record& record : log_reader_->finish()) emit(*log_format_, std::move(record), source_);
}

void FileReader::read_many_documents(std::string& text, const json::AppendBlock& append_block) {
  for (bool has_more = true; has_more;) {
    has_more =
        read_at_least(text, std::max(2 * text.size(), min_detection_bytes), append_block, source_);
    text.erase(0, read_documents(text, !has_more));
  }
  finish_documents();
}

void FileReader::read_whole(std::string_view text) {
  // Buffer the records, so that none is delivered from a file that turns out to be malformed.
  std::vector<Record> records;
  const auto on_record =
      std::exchange(on_record_, [&](Record record) { records.push_back(std::move(record)); });
  std::exception_ptr json_error;
  try {
    read_documents(text, true);
    finish_documents();
  } catch (const Error&) {
    json_error = std::current_exception();  // The "JSON" may be console noise above a table.
    records.clear();
    is_recognised_ = has_records_ = false;
  }
  if (!is_recognised_ && !starts_with_json(text)) {
    std::exception_ptr ambiguous_table;
    for (const Format& format : all_formats()) try {
        if (format.read_text && emit(format, format.read_text({source_, text, hints_}), source_))
          break;
      } catch (const AmbiguousTable&) {
        ambiguous_table = std::current_exception();
      }
    if (!is_recognised_ && ambiguous_table) std::rethrow_exception(ambiguous_table);
  }
  if (!is_recognised_ && json_error) std::rethrow_exception(json_error);
  for (Record& record : records) on_record(std::move(record));
}

FileReader::Layout FileReader::detect_layout(std::string_view start) {
  if (const auto first = json::next_document(start, 0)) {
    if (first->end == start.size())
      return starts_with_json(start) ? Layout::whole : Layout::unknown;
    FileReader trial(source_, hints_, [](const Record&) {});
    try {
      trial.read_documents(start, false);
    } catch (const Error&) {  // The real read will hit the same error and report it.
    }
    if (trial.is_recognised_ || trial.log_reader_) return Layout::documents;
  }
  const TextInput lines{source_, start.substr(0, start.rfind('\n') + 1), hints_};
  for (const Format& format : all_formats()) try {
      if (!format.read_text || !format.read_text(lines)) continue;
      // A banner decides the format only if it recurs in the second half of the largest prefix.
      if (format.may_be_a_banner &&
          (start.size() < max_detection_bytes ||
           !format.read_text({source_,
                              lines.text.substr(lines.text.find('\n', lines.text.size() / 2) + 1),
                              hints_})))
        return Layout::unknown;
      log_format_ = &format;
      return format.is_log ? Layout::log : Layout::whole;
    } catch (const AmbiguousTable&) {
      if (start.size() >= max_detection_bytes) throw;
    } catch (const Error&) {
      if (format.is_log) throw;
      return Layout::whole;
    }
  return Layout::unknown;
}

bool FileReader::read(const json::AppendBlock& append_block, std::size_t expected_size) {
  std::string text;
  bool has_more = read_at_least(text, min_detection_bytes, append_block, source_);
  head_ = text.substr(0, 64 * kib);
  Layout layout = Layout::unknown;
  while (has_more && (layout = detect_layout(text)) == Layout::unknown) {
    // Stop at a binary file, so as not to read gigabytes of, say, a model checkpoint.
    if (head_.substr(0, 4 * kib).find('\0') != npos) return false;
    if (text.size() >= max_detection_bytes) break;
    has_more = read_at_least(text, 4 * text.size(), append_block, source_);
  }
  if (layout == Layout::documents) {
    read_many_documents(text, append_block);
  } else if (layout == Layout::log) {
    emit(*log_format_, log_format_->read_text({source_, text, hints_, append_block}), source_);
  } else {
    if (has_more && expected_size <= max_input_bytes)
      text.reserve(expected_size + json::Document::padding);
    if (has_more) read_at_least(text, npos, append_block, source_);
    read_whole(text);
  }
  return has_records_;
}

bool FileReader::read_in_slices(const std::function<json::AppendBlock()>& open) {
  for (const Format& format : all_formats()) {
    if (format.read_in_slices && emit(format, format.read_in_slices(open()), source_)) break;
  }
  return has_records_;
}

}  // namespace hiwater
