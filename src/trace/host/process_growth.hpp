#pragma once

// Applies the growth detector (stats/growth.hpp) to each line of one process.

#include "stats/growth.hpp"
#include "trace/host/process_history.hpp"
#include "trace/lines/row_builder.hpp"

namespace hiwater {

/// A line whose memory kept growing, or may have.
struct LineGrowth {
  stats::Growth growth;  ///< Its progress is in seconds of work.
  Holder line;           ///< The holder that represents the line.
  Shares holders;        ///< `growth.bytes`, split among the line's holders.
  bool is_held_at_exit = false;
  double filled_wall_seconds = 0;  ///< When nine tenths of the growth had happened.
};

struct ProcessGrowth {
  std::vector<LineGrowth> lines;
  double work_seconds = 0;           ///< Without the time that it spent importing.
  double import_seconds = 0;         ///< In seconds of work too.
  double seconds_after_imports = 0;  ///< The work since its last import, if it had any.
};

/// Whether growth of this kind can be a leak. A fork can copy no more than it inherited, and the
/// allocator can reuse what was freed.
bool is_leak_kind(RowKind kind);

ProcessGrowth growth_in(const ProcessHistory& history, RowBuilder& row_builder);

}  // namespace hiwater
