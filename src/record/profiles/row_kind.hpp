#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hiwater {

/// What a row of a profile is: of the host's memory, then of a GPU's, then of CPU time.
enum class RowKind : std::uint8_t {
  allocated,
  copied,
  files,
  shared,
  stacks,
  static_data,
  freed,
  not_entered,
  earlier,
  profiler,
  unseen,
  block,
  traced,
  pool_free,
  other_time,
  untraced,
  running,
  not_sampled,
  rest,
};

struct RowKindWords {
  const char* name;  ///< As records spell it.
  const char* description;
};

constexpr std::array<RowKindWords, 19> row_kinds{{
    {"allocated", "allocated at an unknown place"},
    {"copied", "copied after a fork"},
    {"files", "libraries and mapped files"},
    {"shared", "shared memory"},
    {"stacks", "stacks"},
    {"static", "static data"},
    {"freed", "freed, but kept by the allocator"},
    {"not_entered", "programs that could not be entered"},
    {"earlier", "allocated before profiling began, or freed since"},
    {"profiler", "the profiler itself"},
    {"unseen", "came and went between two looks"},
    {"block", "blocks from an unknown place"},
    {"traced", "allocated at an unknown place"},
    {"pool_free", "free in the pool"},
    {"other_time", "taken at another time"},
    {"untraced", "not traced: the context, libraries and the like"},
    {"running", "at an unknown place"},
    {"not_sampled", "not sampled: brief threads, and programs that were not entered"},
    {"rest", "the rest"},
}};

inline const char* name_of(RowKind kind) { return row_kinds.at(std::size_t(kind)).name; }

inline bool is_of(std::string_view name, RowKind kind) { return name == name_of(kind); }

/// Whether its line says all that there is to say of such a row.
inline bool is_plain_kind(std::string_view name) {
  return is_of(name, RowKind::allocated) || is_of(name, RowKind::block) ||
         is_of(name, RowKind::traced) || is_of(name, RowKind::running);
}

/// Of the kinds that can grow.
inline bool is_on_a_gpu(std::string_view name) {
  return is_of(name, RowKind::block) || is_of(name, RowKind::traced);
}

/// A later release's kind is its own description.
inline std::string_view describe_row_kind(std::string_view name) {
  for (const RowKindWords& kind : row_kinds) {
    if (kind.name == name) return kind.description;
  }
  return name;
}

}  // namespace hiwater
