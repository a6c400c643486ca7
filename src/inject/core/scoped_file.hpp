#pragma once

// Opens files from inside the target without disturbing its file descriptors.

#include <fcntl.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace hiwater::inject {

using Path = std::array<char, 1024>;

/// The path of a file in this library's folder. A non-zero `number` is appended to the name.
Path beside_library(const char* name, std::uint64_t number = 0);

/// Calls a function on a pooled stack, with a descriptor table separate from the program's. With a
/// shared table, we could take the number that another thread has just closed and expects back, or
/// that thread could close our descriptor and reuse its number. False if no stack is available.
bool call_with_private_descriptors(void (*function)(void*), void* argument);

template <class Work>
bool with_private_descriptors(Work work) {
  return call_with_private_descriptors([](void* closure) { (*static_cast<Work*>(closure))(); },
                                       &work);
}

/// A file that is open only briefly, inside `with_private_descriptors`.
class ScopedFile {
 public:
  explicit ScopedFile(const char* path, int flags = O_RDWR);
  ScopedFile(const ScopedFile&) = delete;
  ScopedFile& operator=(const ScopedFile&) = delete;
  ~ScopedFile();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  /// Maps the file with MAP_SHARED. On failure, returns null and sets errno.
  char* map(std::size_t bytes) const;

  /// Allocates disk space for a range before it is written through a mapping, where a full disk or
  /// a file size limit would kill the target. Returns an errno, or 0.
  int reserve_space(std::size_t from, std::size_t to) const;

 private:
  int descriptor_;
};

/// Calls `work` with a file in this library's folder. If it failed to open, errno says why.
template <class Work>
void with_trace_file(const char* name, std::uint64_t number, int flags, Work work) {
  with_private_descriptors([&] { work(ScopedFile(beside_library(name, number).data(), flags)); });
}

}  // namespace hiwater::inject
