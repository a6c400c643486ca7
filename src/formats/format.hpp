#pragma once

// A reader turns one format into records, and touches no file or database.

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

/// What a file cannot say of itself.
struct ReadHints {
  std::string columns;             ///< Of an nvidia-smi log, whatever its header says.
  const AsvFolder* asv = nullptr;  ///< What lies around an ASV result file.
};

/// Rows with no header, or a header with no rows: a log, perhaps, or perhaps anything.
struct AmbiguousTable : Error {
  using Error::Error;
};

struct TextInput {
  std::string source;
  std::string_view text;
  ReadHints hints;
  json::AppendBlock more;  ///< The rest of a log that is too long to hold.
};

using MaybeRecord = std::optional<Record>;

/// Gathers the JSON objects of a log.
class RoundReader {
 public:
  virtual ~RoundReader() = default;
  /// False if it is none of this format's.
  virtual bool add(const json::Node& round) = 0;
  virtual std::vector<Record> finish() = 0;
};

template <class Reader>
std::unique_ptr<RoundReader> new_round_reader() {
  return std::make_unique<Reader>();
}

/// A format has the readers that fit it. Each returns nothing if the input is not in its format,
/// and throws if it is, but is broken.
struct Format {
  const char* title;   ///< For people. Formats of one tool share it.
  const char* source;  ///< The name that its records store. Null if they bring their own.

  /// For each JSON object of a file.
  MaybeRecord (*read_document)(const json::Node& root, const ReadHints& hints) = nullptr;
  /// For those that no `read_document` takes, together.
  std::unique_ptr<RoundReader> (*read_rounds)() = nullptr;
  /// For a file that is not JSON.
  MaybeRecord (*read_text)(const TextInput& input) = nullptr;
  /// A shortcut for a large file. It leaves any doubt, and any fault, to the other readers.
  MaybeRecord (*read_in_slices)(const json::AppendBlock& append_block) = nullptr;

  /// Whether `read_text` goes through `Lines` once, and so can take a file of any length.
  bool is_log = false;
  /// Whether a job may print it once, as a banner above what it is really about.
  bool may_be_a_banner = false;
  /// Members, parted by spaces, by which broken JSON is known to be meant as results.
  const char* telltale_keys = "";
  /// Whether a record with no results says something, and is kept.
  bool may_be_empty = false;
};

#define HIWATER_FORMAT(name) Format name##_format();
#include "formats/formats.def"
#undef HIWATER_FORMAT

}  // namespace hiwater
