#pragma once

// A seccomp filter may kill a process for any system call that the program itself never makes. So
// recording stops in a process with a filter that hiwater has not tested, whether the program
// installs the filter or inherits it.

namespace hiwater::inject {

/// Stops recording if this process has inherited an untested filter. It must run before any other
/// system call of ours, and makes only calls that the dynamic loader has just made.
void check_for_a_sandbox();

/// Whether a debugger or other ptrace user was attached when `check_for_a_sandbox` ran.
bool is_ptraced();

// The rest of the library defines the next two functions.

/// Called before the program installs a filter, as the last chance to make a system call. Recording
/// has stopped, and no other thread is in our code.
void before_seccomp_filter();

/// Called before the program's `rt_sigaction` or `sigaltstack` system call, with its arguments.
void before_signal_call(long number, long first, long second);

}  // namespace hiwater::inject
