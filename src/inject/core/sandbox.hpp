#pragma once

// A seccomp filter may kill a process for any system call that the program itself never makes. So
// a library records nothing in a process that has a filter which hiwater has not tried: one that
// the program installs, or that it has inherited from a program that ran before it.

namespace hiwater::inject {

/// Stops recording if this process has inherited such a filter. It must come before any other
/// system call of ours, and makes only those that the loader has just made.
void check_for_a_sandbox();

/// Whether a debugger or a tracer was attached when that was called.
bool is_being_traced();

// Each library defines these two.

/// The last chance to make a system call. Recording has stopped, and no other thread is in our
/// code.
void before_seccomp_filter();

/// The program makes the system call `rt_sigaction` or `sigaltstack`, with those first arguments.
void before_signal_call(long number, long first, long second);

}  // namespace hiwater::inject
