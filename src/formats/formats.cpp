#include "formats/formats.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>

#include "record/record_json.hpp"

namespace hiwater {
namespace {

MaybeRecord read_own(const json::Node& root, const ReadHints& /*hints*/) {
  if (!root.find("hiwater") || root.at("hiwater").kind() != json::Node::Kind::number)
    return std::nullopt;
  Record record = read_record(root);
  const auto members = root.members();
  record.says_no_commit =
      !record.commit &&
      std::any_of(members.begin(), members.end(), [](auto& m) { return m.first == "commit"; });
  return record;
}

constexpr std::array json_formats{
    read_own, read_asv, read_nvbench, read_pytest_benchmark, read_gbench_json, read_hyperfine};
constexpr std::array text_formats{read_gbench_csv, read_mprof, read_dmon, read_rocm_smi_text,
                                  read_nvidia_smi};

/// Where the next line that opens a JSON object starts. Console noise may come before it.
std::size_t next_object(std::string_view text, std::size_t from) {
  for (std::size_t at = from; (at = text.find('{', at)) != std::string_view::npos; ++at) {
    const std::size_t before =
        at == from ? std::string_view::npos : text.find_last_not_of(" \t", at - 1);
    const std::size_t after = text.find_first_not_of(" \t\n", at + 1);
    const bool starts_line =
        before == std::string_view::npos || before < from || text[before] == '\n';
    if (starts_line && (after == std::string_view::npos || text[after] == '"')) return at;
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

/// Calls `use` with each document, which lives on in `kept` only if `use` says so.
template <class Use>
void for_each_document(const TextInput& input, std::deque<json::Document>& kept, Use use) {
  const std::string_view text = input.text;
  int line = 1;
  for (std::size_t done = 0, at = 0; (at = next_object(text, done)) != std::string_view::npos;) {
    // An indented document ends at the first brace in column 0, which saves looking at every byte.
    const bool indented = text.substr(at).starts_with("{\n ");
    const std::size_t quick_end = indented ? text.find("\n}", at) : std::string_view::npos;
    const bool is_only = quick_end != std::string_view::npos &&
                         text.find_first_not_of(" \n", quick_end + 2) == std::string_view::npos;
    const std::size_t end = is_only ? quick_end + 2 : object_end(text, at);
    line += static_cast<int>(std::count(text.begin() + done, text.begin() + at, '\n'));
    if (!use(kept.emplace_back(text.substr(at, end - at), input.source, line, input.is_padded)
                 .root()))
      kept.pop_back();
    if (is_only) return;
    line += static_cast<int>(std::count(text.begin() + at, text.begin() + end, '\n'));
    done = end;
  }
}

std::vector<Record> read_json(const TextInput& input) {
  std::vector<Record> records;
  std::deque<json::Document> kept;
  std::vector<json::Node> others;
  for_each_document(input, kept, [&](const json::Node& root) {
    for (const auto read : json_formats) {
      MaybeRecord record = read(root, input.hints);
      if (!record) continue;
      records.push_back(std::move(*record));
      return false;
    }
    others.push_back(root);
    return true;
  });
  if (MaybeRecord log = read_rocm_smi_json(others)) records.push_back(std::move(*log));
  if (!records.empty() && !others.empty() && records.back().source.name != "rocm-smi") {
    others.front().reject("one JSON object among the records is in no known format");
  }
  return records;
}

/// Two cases with one name and the same parameters stay two.
void number_twins(Record& record) {
  std::unordered_map<std::string, int> seen;
  for (Result& result : record.results) {
    const int count = ++seen[case_key(result)];
    if (count > 1) result.params["occurrence"] = std::to_string(count);
  }
}

std::vector<Record> checked(std::vector<Record> records, const std::string& source) {
  for (Record& record : records) {
    number_twins(record);
    require_storable(record, source);
  }
  return records;
}

}  // namespace

std::vector<Record> read_any_format(const TextInput& input) {
  std::vector<Record> records;
  std::exception_ptr broken_json;
  try {
    records = read_json(input);
  } catch (const Error&) {
    broken_json = std::current_exception();  // It may only be noise above a table.
  }
  const bool is_plainly_json = next_object(input.text, 0) == input.text.find_first_not_of(" \t\n");
  for (const auto read : text_formats) {
    if (!records.empty() || is_plainly_json) break;
    if (MaybeRecord record = read(input)) records.push_back(std::move(*record));
  }
  if (records.empty() && broken_json) std::rethrow_exception(broken_json);
  return checked(std::move(records), input.source);
}

std::vector<Record> read_in_slices(const std::string& source, const AppendBlock& append_block) {
  std::vector<Record> records;
  if (MaybeRecord record = read_gbench_json_in_slices(append_block))
    records.push_back(std::move(*record));
  return checked(std::move(records), source);
}

}  // namespace hiwater
