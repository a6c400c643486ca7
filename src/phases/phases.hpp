#pragma once

// The API by which a measured process enters and leaves phases, from any thread. Outside a measured
// command, every function does nothing.

#include <cstdint>
#include <string_view>

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// A handle to one entry into a phase. 0 is none.
using Ticket = std::uint64_t;

/// Null outside a measured command. The table is looked up once.
PhaseTable* own_phase_table();

/// Enters a phase inside this thread's innermost phase, and makes it the innermost. A nonzero
/// `domain`, such as an NVTX domain, is left by `pop`. Domain 0 is left by `end`.
Ticket push(std::string_view name, std::uint64_t domain = 0);

/// Leaves the innermost phase that this thread pushed in `domain`. Returns the domain's remaining
/// depth, or -1 if it had no open phase.
int pop(std::uint64_t domain);

/// How many phases of `domain` this thread is in.
int depth_in(std::uint64_t domain);

/// Enters a phase without making it the thread's innermost. It nests in `parent` if that is still
/// open, and otherwise in this thread's innermost phase.
Ticket start(std::string_view name, Ticket parent = 0);

/// Leaves a phase however it was entered, from any thread. A fork cannot end its parent's phases.
void end(Ticket ticket);

/// Returns a permanent copy of the name, or null. It may have lost its numbers (see names.hpp).
const char* registered(std::string_view name);

/// Adds `by` bytes to a traced gauge for this process. Only one thread may call at a time.
void change_level(Gauge gauge, std::int64_t by);

/// Disables this copy of the code, so that it makes no more system calls.
void stop();

/// The phases that one thread is in, outermost first.
struct Nesting {
  struct Level {
    Ticket ticket;
    std::uint64_t domain;
  };

  std::array<Level, max_depth> levels;
  std::size_t size;
  pid_t pid;
  pid_t thread;
};

/// This thread's stack in this copy of the code. The injected library exports its copy under the
/// name `shared_nesting`, so that hiwater's phases and a vendor's ranges nest in each other.
Nesting* own_nesting();
constexpr const char* shared_nesting = "hiwater_phases_1_nesting";

}  // namespace hiwater::phases
