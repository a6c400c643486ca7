#include "formats/file_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <unordered_map>
#include <unordered_set>

#include "formats/formats.hpp"
#include "formats/json_in_text.hpp"
#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t first_head_bytes = 256 * kib;
constexpr std::size_t min_json_window_bytes = 256;

/// Gives a repeated case the parameter "occurrence", and a repeated metric the suffix "_counter".
void disambiguate_duplicates(Record& record) {
  std::unordered_map<std::string, int> seen(record.results.size());
  for (Result& result : record.results) {
    const int count = ++seen[case_key(result)];
    if (count > 1) result.params["occurrence"] = std::to_string(count);
    std::unordered_set<std::string_view> names;
    for (Metric& metric : result.metrics) {
      while (!names.insert(metric.name).second) metric.name += "_counter";
    }
  }
}

/// Whether the text is all JSON, or has a whole object that some format recognises.
bool holds_json(std::string_view head) {
  const bool starts_with_json = find_json_object(head) == head.find_first_not_of(" \t\n");
  // The usual case needs no parsing: the text also ends as JSON does.
  if (starts_with_json && head.substr(0, head.find_last_not_of(" \t\n") + 1).ends_with('}'))
    return true;
  TextBuffer input([&](std::string& text) {
    text += head;
    return false;
  });
  try {
    while (skip_to_json_object(input)) {
      if (format_of_json(json::Document(input, "", min_json_window_bytes).root())) return true;
    }
  } catch (const Error&) {
    // The object is malformed, or cut off by the end of the head. It counts as JSON only if it
    // starts the file: later on, it may be unrelated output in a log.
    return starts_with_json;
  }
  return false;
}

}  // namespace

bool is_binary(std::string_view head) { return head.substr(0, 4 * kib).find('\0') != npos; }

void FileReader::emit(const Format& format, Record record, const std::string& location) {
  if (format.source) record.source = {format.source};
  if (record.results.empty() && !format.may_be_empty) return;
  disambiguate_duplicates(record);
  require_storable(record, location);
  has_records_ = true;
  on_record_(std::move(record));
}

void FileReader::read_json_objects(TextBuffer& input) {
  const Format* log_format = nullptr;
  std::unique_ptr<JsonLogReader> log_reader;
  bool has_known_object = false;
  std::optional<std::string> unknown_object;
  std::size_t expected_bytes = first_head_bytes;
  while (skip_to_json_object(input, has_known_object ? npos : max_head_bytes)) {
    const int line = input.line();
    json::Document document(input, source_, expected_bytes);
    expected_bytes = std::max(2 * document.text_bytes(), min_json_window_bytes);
    if (line > 1 || find_json_object(input.text()) != npos)
      document.set_source(fmt::format("{}:{}", source_, line));

    const Format* format = format_of_json(document.root());
    has_known_object = has_known_object || format;
    if (!format) {
      if (!unknown_object) unknown_object = document.source();
    } else if (format->read_document) {
      emit(*format, format->read_document(document.root(), hints_), document.source());
    } else if (!log_format || format == log_format) {
      if (!std::exchange(log_format, format)) log_reader = format->make_log_reader();
      log_reader->add(document.root());
    } else {
      throw Error(document.source() + ": the log of another monitor starts here",
                  "put each log in a file of its own");
    }
  }
  if (log_reader) {
    for (Record& record : log_reader->finish()) emit(*log_format, std::move(record), source_);
  } else if (unknown_object && has_known_object) {
    throw Error(*unknown_object + ": one JSON object among the records is in no known format");
  }
}

std::vector<const Format*> FileReader::text_formats_of(std::string_view text) const {
  // The user's list of columns stands in for a header line.
  if (hints_.columns.empty()) return text_formats_in(text);
  return text_formats_in(fmt::format("{}\n{}", hints_.columns, text));
}

/// Whether the head of a longer file shows that the file is a log in this format.
bool FileReader::is_log_in(const Format& format, std::string_view head) const try {
  head = head.substr(0, head.rfind('\n') + 1);
  // A table at the start of a job's output is the job's log only if it is printed again and again.
  if (format.may_be_a_banner) {
    if (head.size() < max_head_bytes / 2) return false;
    head.remove_prefix(head.find('\n', head.size() / 2) + 1);
  }
  return format.read_text({source_, head, hints_}).has_value();
} catch (const AmbiguousTable&) {
  return false;
}

/// Returns whether some format found its data in the text.
bool FileReader::read_text(std::string_view text) {
  std::exception_ptr ambiguous_table;
  for (const Format* format : text_formats_of(text)) {
    try {
      MaybeRecord record = format->read_text({source_, text, hints_});
      if (!record) continue;
      emit(*format, std::move(*record), source_);
      return true;
    } catch (const AmbiguousTable&) {
      ambiguous_table = std::current_exception();
    }
  }
  if (ambiguous_table) std::rethrow_exception(ambiguous_table);
  return false;
}

bool FileReader::read(TextBuffer& input) {
  for (std::size_t head_bytes = first_head_bytes;;) {
    input.fill(head_bytes);
    const std::string_view head = input.text();
    if (holds_json(head)) break;
    if (!input.has_more()) {
      if (read_text(head)) return has_records_;
      break;
    }
    const std::vector<const Format*> formats = text_formats_of(head);
    const Format* first = formats.empty() ? nullptr : formats.front();
    if (first && first->is_log && is_log_in(*first, head)) {
      if (MaybeRecord log = first->read_text({source_, head, hints_, input.append_block()}))
        emit(*first, std::move(*log), source_);
      return has_records_;
    }
    if (!first && is_binary(head)) return false;
    if (!first && head_bytes == max_head_bytes) break;
    const bool needs_whole_file = first && (!first->is_log || head_bytes == max_head_bytes);
    head_bytes = needs_whole_file ? npos : 4 * head_bytes;
  }
  // No text format matched. Without JSON, the file may be an nvidia-smi log that lacks its header.
  // That reader is called only so that it can throw an error that says so.
  if (find_json_object(input.text()) == npos) {
    nvidia_smi_format().read_text({source_, input.text().substr(0, first_head_bytes), hints_});
    return false;
  }
  read_json_objects(input);
  return has_records_;
}

bool FileReader::read_in_slices(const std::function<TextBuffer()>& open) {
  for (const Format& format : all_formats()) {
    if (!format.read_in_slices) continue;
    TextBuffer input = open();
    if (MaybeRecord record = format.read_in_slices(input)) {
      emit(format, std::move(*record), source_);
      break;
    }
  }
  return has_records_;
}

}  // namespace hiwater
