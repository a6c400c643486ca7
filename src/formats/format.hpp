#pragma once

// A reader turns one format into records, and touches no file or database.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_reader.hpp"
#include "base/json_split.hpp"
#include "record/record.hpp"

namespace hiwater {

struct AsvFolder;

/// What a file cannot say of itself.
struct ReadHints {
  std::string columns;             ///< Of an nvidia-smi log with no header.
  const AsvFolder* asv = nullptr;  ///< What lies around an ASV result file.
};

/// Rows with no header, or a header with no rows: a log, perhaps, or perhaps anything.
struct DoubtfulTable : Error {
  using Error::Error;
};

struct TextInput {
  std::string source;
  std::string_view text;
  ReadHints hints;
  bool is_padded = false;  ///< See `json::Document`.
};

using MaybeRecord = std::optional<Record>;

/// A format has the readers that fit it. Each returns nothing if the input is not in its format,
/// and throws if it is, but is broken.
struct Format {
  const char* title;   ///< For people. Formats of one tool share it.
  const char* source;  ///< The name that its records store. Null if they bring their own.

  /// For each JSON object of a file.
  MaybeRecord (*read_document)(const json::Node& root, const ReadHints& hints) = nullptr;
  /// For those that no `read_document` takes, together, as the rounds of a log.
  MaybeRecord (*read_rounds)(const std::vector<json::Node>& rounds) = nullptr;
  /// For a file that is not JSON.
  MaybeRecord (*read_text)(const TextInput& input) = nullptr;
  /// A shortcut for a large file. It leaves any doubt, and any fault, to the other readers.
  MaybeRecord (*read_in_slices)(const json::AppendBlock& append_block) = nullptr;

  /// Members, parted by spaces, by which broken JSON is known to be meant as results.
  const char* telltale_keys = "";
  /// Whether a record with no results says something, and is kept.
  bool may_be_empty = false;
};

#define HIWATER_FORMAT(name) Format name##_format();
#include "formats/formats.def"
#undef HIWATER_FORMAT

}  // namespace hiwater
