#pragma once

// A fast non-cryptographic hash, for code that may link only libc.

#include <cstdint>
#include <string_view>

namespace hiwater {

inline std::uint64_t hash_combine(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return hash ^ hash >> 29U;
}

inline std::uint64_t hash_of(std::string_view bytes, std::uint64_t hash = 1) {
  std::uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    __builtin_memcpy(&word, bytes.data(), sizeof word);
    hash = hash_combine(hash, word);
  }
  word = bytes.size();
  for (const char byte : bytes) word = word << 8U | static_cast<unsigned char>(byte);
  return hash_combine(hash, word);
}

}  // namespace hiwater
