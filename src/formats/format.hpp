#pragma once

// A reader turns one format into records, and touches no file or database.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_reader.hpp"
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

// Each returns nothing if the input is not in its format, and throws if it is, but is broken.
using MaybeRecord = std::optional<Record>;

MaybeRecord read_asv(const json::Node& root, const ReadHints& hints);
MaybeRecord read_gbench_json(const json::Node& root, const ReadHints& hints);
MaybeRecord read_hyperfine(const json::Node& root, const ReadHints& hints);
MaybeRecord read_nvbench(const json::Node& root, const ReadHints& hints);
MaybeRecord read_pytest_benchmark(const json::Node& root, const ReadHints& hints);

MaybeRecord read_dmon(const TextInput& input);
MaybeRecord read_gbench_csv(const TextInput& input);
MaybeRecord read_mprof(const TextInput& input);
MaybeRecord read_nvidia_smi(const TextInput& input);
MaybeRecord read_rocm_smi_text(const TextInput& input);

/// Adds some more of a file to the text. False at its end.
using AppendBlock = std::function<bool(std::string&)>;

/// A shortcut for files laid out as Google Benchmark writes them: a large one read whole takes
/// three times its size. It leaves any other, and any fault, to `read_gbench_json`.
MaybeRecord read_gbench_json_in_slices(const AppendBlock& append_block);

/// Takes every document of a file, as each is one round of a log.
MaybeRecord read_rocm_smi_json(const std::vector<json::Node>& rounds);

}  // namespace hiwater
