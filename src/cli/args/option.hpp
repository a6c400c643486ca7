#pragma once

#include <optional>

#include "ops/output_file.hpp"

namespace hiwater {

/// What a command does with the file that an option names.
struct FileUse {
  bool is_read = false;
  bool is_written = false;
  std::optional<OutputKind> replaces;  ///< Nothing for a file that is only appended to.
};

constexpr FileUse input_file{.is_read = true};
constexpr FileUse appended_file{.is_written = true};
constexpr FileUse output_file(OutputKind kind) { return {.is_written = true, .replaces = kind}; }

struct Option {
  const char* name;
  const char* value_name;  ///< Null for a switch. "[FILE]" is optional, and defaults to "-".
  const char* help;
  char letter = 0;
  FileUse file;
};

// An option's type says how `Arguments` reads its value.

struct Switch : Option {};
struct TextOption : Option {};
struct ListOption : Option {};      ///< May be repeated.
struct DurationOption : Option {};  ///< In seconds; must be positive.
struct PercentOption : Option {};   ///< Both "5%" and "5" are read as 0.05.

struct CountOption : Option {
  int min_value;
};

struct QuantityOption : Option {
  const char* unit;
};

}  // namespace hiwater
