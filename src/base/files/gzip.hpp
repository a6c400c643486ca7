#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace hiwater {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string gzip(std::string_view bytes);

/// Decompresses a file as it comes. It may have several members, as `cat a.gz b.gz` makes.
class Gunzip {
 public:
  explicit Gunzip(std::string source);
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip();

  bool needs_input() const;
  void give(std::string bytes);
  /// Up to `most` bytes of what has been given.
  std::string take(std::size_t most);
  /// Throws if what was given ends in the middle.
  void require_whole() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hiwater
