#pragma once

// The interface between the import code and the readers of other tools' output. A `Format` is a
// table of parser functions, listed in formats.def. A parser turns text or JSON into `Record`s in
// base units (seconds, bytes), and touches no file or database.
//
// Formats are detected by content, not by file name. Each format says whether a JSON object, or a
// line near the start of a file, is its own, and only a format that says yes gets to parse. A
// parser that finds malformed input throws an `Error` that says where.
//
// Example: given {"results": [{"command": "ls", "mean": 2, "times": [1, 2, 3]}]}, ASV finds no
// "commit_hash" and says no. hyperfine says yes, and its parser returns one result, "ls", with a
// median time of 2 s and three samples. If a time were -1, the parser would throw.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/reader.hpp"
#include "record/record.hpp"

namespace hiwater {

struct AsvFolder;

/// Information that a parser needs and that is not in the file itself.
struct ReadHints {
  std::string columns;             ///< An nvidia-smi log's columns. Overrides the header.
  const AsvFolder* asv = nullptr;  ///< Metadata from the folder of an ASV result file.
};

/// Thrown for rows without a header, or a header without rows, which may or may not be a GPU log.
/// Reported only if no other format recognises the file.
struct AmbiguousTable : Error {
  using Error::Error;
};

struct TooManyResults : Error {
  using Error::Error;
};

/// A result takes about 1 KiB of memory, however few bytes it has in a file.
constexpr std::size_t max_results_per_record = 250'000;
void require_result_count_within_limit(std::size_t count);

/// Appends the result, or throws `TooManyResults`.
Result& add_result(std::vector<Result>& results, Result result);

struct TextInput {
  std::string source;  ///< The file's name, for error messages.
  std::string_view text;
  ReadHints hints;
  AppendBlock more;  ///< If set, `text` is only the first block, and this reads the rest.
};

using MaybeRecord = std::optional<Record>;

/// Accumulates the JSON objects of one file, such as one object per polling round of a monitor.
class JsonLogReader {
 public:
  virtual ~JsonLogReader() = default;
  virtual void add(const json::Node& object) = 0;
  virtual std::vector<Record> finish() = 0;
};

template <class Reader>
std::unique_ptr<JsonLogReader> make_json_log_reader() {
  return std::make_unique<Reader>();
}

/// A format sets only the functions that apply to it: those for JSON, or those for text.
struct Format {
  const char* title;   ///< Shown to the user. The formats of one tool share a title.
  const char* source;  ///< Stored as the records' `Source`. Null keeps the source in the file.

  /// Whether a top-level JSON object is in this format.
  bool (*recognises_json)(const json::Node& root) = nullptr;
  /// Makes one record of each such object.
  Record (*read_document)(const json::Node& root, const ReadHints& hints) = nullptr;
  /// Makes a reader that is given all such objects of a file.
  std::unique_ptr<JsonLogReader> (*make_log_reader)() = nullptr;
  /// Reads a large JSON file in little memory. On anything unusual it returns nullopt, and the file
  /// is read again as a whole.
  MaybeRecord (*read_in_slices)(TextBuffer& input) = nullptr;

  /// Whether a line, such as a table's header, shows that a text is in this format.
  bool (*recognises_line)(std::string_view line) = nullptr;
  /// Returns nullopt if no data follows that line after all.
  MaybeRecord (*read_text)(const TextInput& input) = nullptr;

  /// Whether `read_text` makes a single pass through `Lines`, and so can stream a file of any size.
  bool is_log = false;
  /// Whether jobs often print this format once (plain nvidia-smi, say) before their real output.
  bool may_be_a_banner = false;
  /// Space-separated JSON keys typical of this format. In a folder search, a malformed JSON file
  /// with such a key is an error, and one without is skipped.
  const char* typical_json_keys = "";
  /// Whether a record with no results is meaningful, and is kept.
  bool may_be_empty = false;
};

#define HIWATER_FORMAT(name) Format name##_format();
#include "formats/formats.def"
#undef HIWATER_FORMAT

}  // namespace hiwater
