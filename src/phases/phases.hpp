#pragma once

// What a measured process calls, from any thread. Outside a measured command, each does nothing.

#include <cstdint>
#include <string_view>

#include "phases/phase_table.hpp"

namespace hiwater::phases {

/// Stands for one entry into a phase. 0 is none.
using Ticket = std::uint64_t;

/// Null outside a measured command. It is looked for once.
PhaseTable* own_phase_table();

/// Enters a phase inside this thread's innermost, and makes it the innermost. `domain` is whose
/// `pop` will leave it.
Ticket push(std::string_view name, std::uint64_t domain = 0);

/// Leaves the innermost that this thread pushed in that domain. Returns how many of the domain's
/// are left, or -1 if there was none.
int pop(std::uint64_t domain);

/// How many of a domain's this thread is in.
int depth_in(std::uint64_t domain);

/// Enters a phase that nothing nests in by itself: inside `parent` if that lasts, and else inside
/// this thread's innermost.
Ticket start(std::string_view name, Ticket parent = 0);

/// Leaves a phase however it was entered, from any thread. A fork's call leaves its parent in it.
void end(Ticket ticket);

/// A copy of the name that lasts, or null. Those that fold into one are one.
const char* registered(std::string_view name);

/// This process's part of a traced level, whenever it changes. One thread may call at a time.
void change_level(Gauge gauge, std::int64_t by);

/// From now on this copy of the code does nothing, and so makes no system call.
void stop();

/// The phases that one thread is in, outermost first.
struct Nesting {
  struct Level {
    Ticket ticket;
    std::uint64_t domain;
  };

  std::array<Level, most_levels> levels;
  std::size_t size;
  pid_t pid;
  pid_t thread;
};

/// That of this copy of the code. The tracer's library exports its own by this name, so that
/// hiwater's phases and a vendor's ranges nest in each other.
Nesting* own_nesting();
constexpr const char* shared_nesting = "hiwater_phases_1_nesting";

}  // namespace hiwater::phases
