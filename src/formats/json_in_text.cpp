#include "formats/json_in_text.hpp"

namespace hiwater {

std::size_t find_json_object(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('{', at)) != std::string_view::npos; ++at) {
    const std::string_view before =
        text.substr(0, text.substr(0, at).find_last_not_of(" \t[,") + 1);
    const std::size_t after = text.find_first_not_of(" \t\n", at + 1);
    // github-action-benchmark keeps its data in a script that only assigns it.
    if ((before.empty() || before.ends_with('\n') || before.ends_with("BENCHMARK_DATA =")) &&
        (after == std::string_view::npos || text[after] == '"'))
      return at;
  }
  return std::string_view::npos;
}

bool skip_to_json_object(TextBuffer& input, std::size_t max_offset) {
  constexpr std::size_t lookahead_bytes = 1024;  // To see what follows a '{'.
  for (std::size_t wanted = 2 * lookahead_bytes; input.offset() < max_offset;) {
    input.fill(wanted);
    const std::string_view text = input.text();
    const std::size_t at = find_json_object(text);
    if (at != std::string_view::npos && (!input.has_more() || at + lookahead_bytes < text.size())) {
      input.consume(at);
      return true;
    }
    if (!input.has_more()) return false;
    input.consume(text.substr(0, at).rfind('\n') + 1);
    wanted = 2 * (input.text().size() + lookahead_bytes);
  }
  return false;
}

}  // namespace hiwater
