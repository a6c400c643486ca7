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
constexpr std::size_t first_look_bytes = 256 * kib;
constexpr std::size_t last_look_bytes = 16 * mib;

/// Two cases with one name and the same parameters stay two, and so do two metrics of one name.
void number_twins(Record& record) {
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

/// Whether nothing but JSON could come of it.
bool is_plainly_json(std::string_view text) {
  const auto first = json::next_document(text, 0);
  return (first ? first->begin : npos) == text.find_first_not_of(" \t\n");
}

/// False if the file ends first. It leaves the room that a JSON parser wants.
bool fill(std::string& text, std::size_t size, const json::AppendBlock& append_block,
          const std::string& source) {
  bool has_more = true;
  while (has_more && text.size() < size) {
    has_more = append_block(text);
    if (text.size() > largest_input)
      throw Error(fmt::format("cannot read {}: longer than {} bytes", source, largest_input));
  }
  text.reserve(text.size() + json::Document::padding);
  return has_more;
}

}  // namespace

bool FileReader::keep(const Format& format, MaybeRecord record, const std::string& place) {
  if (!record) return false;
  is_recognised_ = true;
  if (format.source) record->source = {format.source};
  if (record->results.empty() && !format.may_be_empty) return true;
  number_twins(*record);
  require_storable(*record, place);
  has_records_ = true;
  take_(std::move(*record));
  return true;
}

bool FileReader::read_document(const json::Node& root) {
  for (const Format& format : all_formats()) {
    if (format.read_document && keep(format, format.read_document(root, hints_), root.source()))
      return true;
  }
  if (rounds_) return rounds_->add(root);
  for (const Format& format : all_formats()) {
    auto reader = format.read_rounds ? format.read_rounds() : nullptr;
    if (!reader || !reader->add(root)) continue;
    rounds_ = std::move(reader);
    log_format_ = &format;
    return true;
  }
  return false;
}

/// Returns how much of the text is done with.
std::size_t FileReader::read_documents(std::string_view text, bool is_last) {
  std::size_t done = 0;
  const auto pass = [&](std::size_t end) {
    line_ += static_cast<int>(std::count(text.begin() + done, text.begin() + end, '\n'));
    return done = end;
  };
  for (auto part = json::next_document(text, 0); part;
       part = json::next_document(text, part->end)) {
    pass(part->begin);
    if (!is_last && part->end == text.size()) return done;
    const bool is_alone =
        is_last && !is_recognised_ && !rounds_ && !json::next_document(text, part->end);
    const json::Document document(text.substr(done, part->end - done), source_,
                                  is_alone && line_ == 1 ? 0 : line_, true);
    if (!read_document(document.root()) && !stranger_)
      stranger_ = std::make_exception_ptr(
          Error(document.source() + ": one JSON object among the records is in no known format"));
    if (is_alone) break;
    pass(part->end);
  }
  return is_last ? text.size() : pass(std::max(done, text.rfind('\n') + 1));
}

void FileReader::finish_documents() {
  if (stranger_ && is_recognised_ && !rounds_) std::rethrow_exception(stranger_);
  if (!rounds_) return;
  for (Record& record : rounds_->finish()) keep(*log_format_, std::move(record), source_);
}

void FileReader::read_many_documents(std::string& text, const json::AppendBlock& append_block) {
  for (bool has_more = true; has_more;) {
    has_more = fill(text, std::max(2 * text.size(), first_look_bytes), append_block, source_);
    text.erase(0, read_documents(text, !has_more));
  }
  finish_documents();
}

void FileReader::read_whole(std::string_view text) {
  // Nothing is handed on from a file that turns out to be broken.
  std::vector<Record> records;
  const auto take =
      std::exchange(take_, [&](Record record) { records.push_back(std::move(record)); });
  std::exception_ptr broken_json;
  try {
    read_documents(text, true);
    finish_documents();
  } catch (const Error&) {
    broken_json = std::current_exception();  // It may only be noise above a table.
    records.clear();
    is_recognised_ = has_records_ = false;
  }
  if (!is_recognised_ && !is_plainly_json(text)) {
    std::exception_ptr doubt;
    for (const Format& format : all_formats()) try {
        if (format.read_text && keep(format, format.read_text({source_, text, hints_}), source_))
          break;
      } catch (const AmbiguousTable&) {
        doubt = std::current_exception();
      }
    if (!is_recognised_ && doubt) std::rethrow_exception(doubt);
  }
  if (!is_recognised_ && broken_json) std::rethrow_exception(broken_json);
  for (Record& record : records) take(std::move(record));
}

FileReader::Layout FileReader::layout_of(std::string_view start) {
  if (const auto first = json::next_document(start, 0)) {
    if (first->end == start.size()) return is_plainly_json(start) ? Layout::whole : Layout::unknown;
    FileReader trial(source_, hints_, [](const Record&) {});
    try {
      trial.read_documents(start, false);
    } catch (const Error&) {  // Reading in earnest will find it again.
    }
    if (trial.is_recognised_ || trial.rounds_) return Layout::documents;
  }
  const TextInput lines{source_, start.substr(0, start.rfind('\n') + 1), hints_};
  for (const Format& format : all_formats()) try {
      if (!format.read_text || !format.read_text(lines)) continue;
      if (format.may_be_a_banner &&
          (start.size() < last_look_bytes ||
           !format.read_text({source_,
                              lines.text.substr(lines.text.find('\n', lines.text.size() / 2) + 1),
                              hints_})))
        return Layout::unknown;
      log_format_ = &format;
      return format.is_log ? Layout::log : Layout::whole;
    } catch (const AmbiguousTable&) {
      if (start.size() >= last_look_bytes) throw;
    } catch (const Error&) {
      if (format.is_log) throw;
      return Layout::whole;
    }
  return Layout::unknown;
}

bool FileReader::read(const json::AppendBlock& append_block, std::size_t expected_size) {
  std::string text;
  bool has_more = fill(text, first_look_bytes, append_block, source_);
  head_ = text.substr(0, 64 * kib);
  Layout layout = Layout::unknown;
  while (has_more && (layout = layout_of(text)) == Layout::unknown) {
    // It saves reading a checkpoint of many gigabytes, only to find that it is no log.
    if (head_.substr(0, 4 * kib).find('\0') != npos) return false;
    if (text.size() >= last_look_bytes) break;
    has_more = fill(text, 4 * text.size(), append_block, source_);
  }
  if (layout == Layout::documents) {
    read_many_documents(text, append_block);
  } else if (layout == Layout::log) {
    keep(*log_format_, log_format_->read_text({source_, text, hints_, append_block}), source_);
  } else {
    if (has_more && expected_size <= largest_input)
      text.reserve(expected_size + json::Document::padding);
    if (has_more) fill(text, npos, append_block, source_);
    read_whole(text);
  }
  return has_records_;
}

bool FileReader::read_in_slices(const std::function<json::AppendBlock()>& open) {
  for (const Format& format : all_formats()) {
    if (format.read_in_slices && keep(format, format.read_in_slices(open()), source_)) break;
  }
  return has_records_;
}

}  // namespace hiwater
