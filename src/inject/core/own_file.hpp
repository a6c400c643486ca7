#pragma once

#include <fcntl.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace hiwater::inject {

using Path = std::array<char, 1024>;

/// In the folder that this library lies in. A number is added to the name, if there is one.
Path beside_library(const char* name, std::uint64_t number = 0);

/// Calls a function on a stack of our own, where the descriptors that it opens are apart from the
/// program's. Otherwise another thread could be denied the number that it has just closed, or could
/// close ours and reuse its number. False if no stack could be had.
bool call_with_own_descriptors(void (*function)(void*), void* argument);

template <class Work>
bool with_own_descriptors(Work work) {
  return call_with_own_descriptors([](void* own) { (*static_cast<Work*>(own))(); }, &work);
}

/// Open only for a moment, within `with_own_descriptors`.
class OwnFile {
 public:
  explicit OwnFile(const char* path, int flags = O_RDWR);
  OwnFile(const OwnFile&) = delete;
  OwnFile& operator=(const OwnFile&) = delete;
  ~OwnFile();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  /// Shared. Null on failure, with errno.
  char* map(std::size_t bytes) const;

  /// Space is claimed before it is touched: a full disk or a size limit would kill the target.
  /// Returns an errno, or 0.
  int claim(std::size_t from, std::size_t to) const;

 private:
  int number_;
};

/// Calls `work` with a file that lies beside this library. That may have failed to open, with
/// errno.
template <class Work>
void with_own_file(const char* name, std::uint64_t number, int flags, Work work) {
  with_own_descriptors([&] { work(OwnFile(beside_library(name, number).data(), flags)); });
}

}  // namespace hiwater::inject
