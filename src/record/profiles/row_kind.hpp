#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hiwater {

/// The category of a profile's row. The kinds from `allocated` are for host memory, from `block`
/// for GPU memory, and from `running` for CPU time. `row_kinds` describes each, in the same order.
enum class RowKind : std::uint8_t {
  allocated,
  copied,
  files,
  shared,
  stacks,
  static_data,
  freed,
  unattributed,
  not_entered,
  earlier,
  profiler,
  unseen,
  block,   ///< A block that a pool, such as PyTorch's, handed out.
  traced,  ///< An allocation through a traced GPU API.
  pool_free,
  other_time,  ///< Allocated on the GPU at another time than the peak of live bytes.
  untraced,
  running,
  not_sampled,
  rest,
};

struct RowKindText {
  const char* name;  ///< As records spell it.
  const char* description;
};

constexpr std::array<RowKindText, 20> row_kinds{{
    {"allocated", "allocated at an unknown place"},
    {"copied", "copied after a fork"},
    {"files", "libraries and mapped files"},
    {"shared", "shared memory"},
    {"stacks", "stacks"},
    {"static", "static data"},
    {"freed", "freed, but kept by the allocator"},
    {"unattributed", "not attributed: taken from the kernel past `malloc` and `mmap`"},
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

inline bool is_kind(std::string_view name, RowKind kind) { return name == name_of(kind); }

/// Whether a row of this kind is fully described by its source line, and needs no remark.
inline bool is_plain_kind(std::string_view name) {
  return is_kind(name, RowKind::allocated) || is_kind(name, RowKind::block) ||
         is_kind(name, RowKind::traced) || is_kind(name, RowKind::running);
}

/// Tells GPU rows from host rows. Only covers the kinds that the "growing" profile can have.
inline bool is_gpu_kind(std::string_view name) {
  return is_kind(name, RowKind::block) || is_kind(name, RowKind::traced);
}

/// An unknown kind, as from a later release, is described by its name.
inline std::string_view describe_row_kind(std::string_view name) {
  for (const RowKindText& kind : row_kinds) {
    if (kind.name == name) return kind.description;
  }
  return name;
}

}  // namespace hiwater
