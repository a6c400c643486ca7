#pragma once

namespace hiwater::phases {

using Caller = void(void (*function)(void*), void* argument);

/// Calls a function that opens files. The injected library sets one of its own, which keeps that
/// away from the program's stack and descriptors.
inline constinit Caller* call_with_files = [](void (*function)(void*), void* argument) {
  function(argument);
};

template <class Work>
void with_files(Work work) {
  call_with_files([](void* own) { (*static_cast<Work*>(own))(); }, &work);
}

}  // namespace hiwater::phases
