#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json/writer.hpp"

namespace hiwater {

/// Interns frame names, so that a flame graph's JSON has each name once, and each stack as indices.
class NameTable {
 public:
  void write_indices(json::Writer& out, const std::vector<std::string>& path) {
    out.array(path, [&](const std::string& name) {
      const auto [entry, is_new] = indices_.try_emplace(name, names_.size());
      if (is_new) names_.push_back(name);
      out.value(entry->second);
    });
  }

  const std::vector<std::string>& all() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> indices_;
};

}  // namespace hiwater
