#include "formats/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text/text.hpp"
#include "formats/table_text.hpp"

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

void require_result_count_within_limit(std::size_t count) {
  if (count > max_results_per_record) {
    throw TooManyResults(
        fmt::format("a record may have at most {} results", max_results_per_record),
        "split the file");
  }
}

Result& add_result(std::vector<Result>& results, Result result) {
  require_result_count_within_limit(results.size() + 1);
  return results.emplace_back(std::move(result));
}

std::vector<const Format*> text_formats_in(std::string_view text) {
  std::vector<const Format*> remaining;
  for (const Format& format : all_formats()) {
    if (format.recognises_line) remaining.push_back(&format);
  }
  std::vector<const Format*> found;
  const TextInput input{.text = text};
  Lines lines(input);
  while (const auto line = lines.next()) {
    constexpr std::size_t shortest_header = 7;  // Such as "gpu,gfx". This saves time on junk.
    if (line->text.size() < shortest_header) continue;
    std::erase_if(remaining, [&](const Format* format) {
      if (!format->recognises_line(line->text)) return false;
      found.push_back(format);
      return true;
    });
  }
  std::ranges::sort(found);  // They point into one array, which is in order of precedence.
  return found;
}

const Format* format_of_json(const json::Node& root) {
  for (const Format& format : all_formats()) {
    if (format.recognises_json && format.recognises_json(root)) return &format;
  }
  return nullptr;
}

bool has_key_of_a_known_format(std::string_view text) {
  for (const Format& format : all_formats()) {
    for (const std::string_view key : words(format.typical_json_keys)) {
      if (text.find(fmt::format("\"{}\"", key)) != std::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace hiwater
