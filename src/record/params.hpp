#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hiwater {

/// A string-to-string map that keeps insertion order. The order does not affect `key`.
class Params {
 public:
  using Entry = std::pair<std::string, std::string>;

  Params() = default;
  Params(std::initializer_list<Entry> entries) : entries_(entries) {}

  /// Null if there is none of that name.
  const std::string* find(std::string_view name) const {
    for (const auto& [known, value] : entries_) {
      if (known == name) return &value;
    }
    return nullptr;
  }

  std::string& operator[](std::string_view name) {
    if (const std::string* value = find(name)) return const_cast<std::string&>(*value);
    return append(name);
  }

  /// Adds an entry without searching. `name` must not be present yet.
  std::string& append(std::string_view name) { return entries_.emplace_back(name, "").second; }

  /// Equal for equal parameters in any order, and different for all others.
  std::string key() const {
    std::vector<Entry> sorted = entries_;
    std::sort(sorted.begin(), sorted.end());
    std::string text;
    for (const auto& [name, value] : sorted) text.append(key_part(name)).append(key_part(value));
    return text;
  }

  /// Prefixes the length, so that concatenated parts are unambiguous.
  static std::string key_part(const std::string& text) {
    return std::to_string(text.size()) + ":" + text;
  }

  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace hiwater
