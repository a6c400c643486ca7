#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace hiwater {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string gzip(std::string_view bytes);

/// A streaming gzip decompressor. The input may have several members, as `cat a.gz b.gz` makes.
class Gunzip {
 public:
  explicit Gunzip(std::string source);  ///< `source` names the file in error messages.
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip();

  bool needs_input() const;
  void feed(std::string bytes);
  /// Returns up to `max_bytes` of output from the input that has been fed so far.
  std::string decompress(std::size_t max_bytes);
  /// Throws if the input ends in the middle of a gzip member.
  void require_complete() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hiwater
