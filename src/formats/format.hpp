#pragma once

// The interface between the import code and the readers of other tools' output. A `Format` is a
// table of parser functions, listed in formats.def. A parser turns text or JSON into `Record`s in
// base units (seconds, bytes), and touches no file or database.
//
// Formats are detected by content, not by file name: `FileReader` offers the input to each format
// in turn, JSON parsers first. Every parser therefore has three outcomes:
//   nullopt (or false)  The input is in some other format, and the next format is tried.
//   a record            The input is recognised, and no later format sees it.
//   an `Error`          The input is in this format but is malformed. The error says where.
//
// Example: given {"results": [{"command": "ls", "mean": 2, "times": [1, 2, 3]}]}, ASV's parser
// finds no "commit_hash" and returns nullopt. hyperfine's returns one result, "ls", with a median
// time of 2 s and three samples. If a time were -1, hyperfine's parser would throw.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/reader.hpp"
#include "base/json/split.hpp"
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

struct TextInput {
  std::string source;  ///< The file's name, for error messages.
  std::string_view text;
  ReadHints hints;
  json::AppendBlock more;  ///< If set, `text` is only the first block, and this reads the rest.
};

using MaybeRecord = std::optional<Record>;

/// Accumulates the JSON objects of one file, such as one object per polling round of a monitor.
class JsonLogReader {
 public:
  virtual ~JsonLogReader() = default;
  /// Returns false if the object is not in this format.
  virtual bool add(const json::Node& object) = 0;
  virtual std::vector<Record> finish() = 0;
};

template <class Reader>
std::unique_ptr<JsonLogReader> make_json_log_reader() {
  return std::make_unique<Reader>();
}

/// A format sets only the parsers that apply to it.
struct Format {
  const char* title;   ///< Shown to the user. The formats of one tool share a title.
  const char* source;  ///< Stored as the records' `Source`. Null keeps the source in the file.

  /// Called for each top-level JSON object, which becomes one record.
  MaybeRecord (*read_document)(const json::Node& root, const ReadHints& hints) = nullptr;
  /// The reader is given all the JSON objects that no `read_document` recognises.
  std::unique_ptr<JsonLogReader> (*make_log_reader)() = nullptr;
  /// Called for a file that is not JSON.
  MaybeRecord (*read_text)(const TextInput& input) = nullptr;
  /// Streaming fast path for a large file. On anything unusual, it returns nullopt to fall back.
  MaybeRecord (*read_in_slices)(const json::AppendBlock& append_block) = nullptr;

  /// Whether `read_text` makes a single pass through `Lines`, and so can stream a file of any size.
  bool is_log = false;
  /// Whether jobs often print this format once (plain nvidia-smi, say) before their real output.
  bool may_be_a_banner = false;
  /// Space-separated JSON keys typical of this format. In a folder search, a malformed JSON file
  /// with such a key is an error, and one without is skipped.
  const char* signature_keys = "";
  /// Whether a record with no results is meaningful, and is kept.
  bool may_be_empty = false;
};

#define HIWATER_FORMAT(name) Format name##_format();
#include "formats/formats.def"
#undef HIWATER_FORMAT

}  // namespace hiwater
