#pragma once

#include <optional>

#include "ops/output_file.hpp"

namespace hiwater {

/// What a command does with the file that an option names.
struct FileUse {
  bool is_read = false;
  bool is_written = false;
  std::optional<OutputKind> replaces;  ///< Nothing for a file that is only added to.
};

constexpr FileUse input_file{.is_read = true};
constexpr FileUse appended_file{.is_written = true};
constexpr FileUse output_file(OutputKind kind) { return {.is_written = true, .replaces = kind}; }

struct Option {
  const char* name;
  const char* value_name;  ///< Null for a switch. "[FILE]" may be left out, and is then "-".
  const char* help;
  char letter = 0;
  FileUse file;
  const char* released_name = nullptr;  ///< An earlier spelling, which must go on working.
};

// An option's type says how `Arguments` reads its value.

struct Switch : Option {};
struct TextOption : Option {};
struct ListOption : Option {};      ///< It may be repeated.
struct DurationOption : Option {};  ///< More than 0.
struct ShareOption : Option {};     ///< 0.05 for 5% and for 5.

struct CountOption : Option {
  int least;
};

struct QuantityOption : Option {
  const char* unit;
};

}  // namespace hiwater
