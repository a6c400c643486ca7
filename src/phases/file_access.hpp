#pragma once

namespace hiwater::phases {

using Caller = void(void (*function)(void*), void* argument);

/// Runs a function that opens files. The injected library replaces this hook, to keep such work off
/// the program's stack and out of its descriptor table.
inline constinit Caller* call_with_files = [](void (*function)(void*), void* argument) {
  function(argument);
};

template <class Work>
void with_files(Work work) {
  call_with_files([](void* own) { (*static_cast<Work*>(own))(); }, &work);
}

}  // namespace hiwater::phases
