#include "formats/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text/text.hpp"

namespace hiwater {

std::span<const Format> all_formats() {
  static const std::array all{
#define HIWATER_FORMAT(name) name##_format(),
#include "formats/formats.def"
#undef HIWATER_FORMAT
  };
  return all;
}

std::string titles_of_formats() {
  std::vector<std::string> titles;
  for (const Format& format : all_formats()) {
    if (std::find(titles.begin(), titles.end(), format.title) == titles.end())
      titles.emplace_back(format.title);
  }
  return fmt::format("{} and {}", join({titles.begin(), titles.end() - 1}, ", "), titles.back());
}

bool has_signature_key(std::string_view text) {
  for (const Format& format : all_formats()) {
    for (const std::string_view key : words(format.signature_keys)) {
      if (text.find(fmt::format("\"{}\"", key)) != std::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace hiwater
