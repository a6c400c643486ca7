#include "base/text/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/secrets/redaction.hpp"
#include "base/text/text.hpp"
#include "base/text/utf8.hpp"

namespace hiwater {
namespace {

bool is_control_or_bidi(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool is_bidi_control =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return control || is_bidi_control;
}

std::string quote_shell_word(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::string printable(std::string_view text) {
  return needs_redaction(text) ? without_control_characters(redacted(text))
                               : without_control_characters(text);
}

std::string without_control_characters(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const Character next = take_character(text);
    if (next.valid && !is_control_or_bidi(next.code)) {
      out += next.bytes;
    } else if (next.bytes == "\n") {
      out += "\\n";
    } else {
      for (const char byte : next.bytes) {
        out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
  }
  return out;
}

std::string shell_quoted(const std::vector<std::string>& arguments) {
  std::vector<std::string> quoted;
  quoted.reserve(arguments.size());
  for (const std::string& argument : arguments) quoted.push_back(quote_shell_word(argument));
  return join(quoted, " ");
}

std::string csv_cell(std::string_view text) {
  std::string cell = printable(text);
  if (trim(cell).find_first_of("=+-@") == 0) cell.insert(cell.begin(), '\'');
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string markdown_text(std::string_view text) {
  const std::string safe = printable(text);
  const auto is_alphanumeric = [&](std::size_t at) {
    return at < safe.size() && std::isalnum(static_cast<unsigned char>(safe[at])) != 0;
  };
  std::string out;
  for (std::size_t at = 0; at < safe.size(); ++at) {
    const char c = safe[at];
    const bool is_within_a_word = c == '_' && is_alphanumeric(at - 1) && is_alphanumeric(at + 1);
    if (c == '<' || c == '>' || c == '&') {
      out += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|~$").find(c) != std::string_view::npos && !is_within_a_word)
      out += '\\';
    out += c;
    // GitHub and GitLab turn @mentions, #references and URLs into links after rendering, so a
    // backslash does not prevent that. A zero-width space does.
    const bool starts_a_link = (c == ':' && safe[at + 1] == '/') || out.ends_with("www");
    if (c == '@' || c == '#' || starts_a_link) out += "&#8203;";
  }
  return out;
}

std::optional<std::vector<std::string>> split_simple_command(std::string_view command) {
  std::vector<std::string> found;
  bool in_a_word = false;
  char quote = 0;
  for (const char c : command) {
    const std::string_view special = quote == '\''  ? ""
                                     : quote == '"' ? "$`\\"
                                                    : "$`\\|&;<>()*?[{}~#!\n";
    // An '=' in the first word may be a variable assignment, which needs a shell.
    if (special.find(c) != std::string_view::npos || (c == '=' && found.size() == 1 && in_a_word))
      return std::nullopt;
    const bool was_in_a_word = std::exchange(in_a_word, quote != 0 || (c != ' ' && c != '\t'));
    if (!in_a_word) continue;
    if (!was_in_a_word) found.emplace_back();
    if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
      quote = quote == 0 ? c : '\0';
    } else {
      found.back() += c;
    }
  }
  return quote == 0 ? std::optional(found) : std::nullopt;
}

void append_json_string(std::string& out, std::string_view text) {
  needs_redaction(text) ? append_unredacted_json_string(out, redacted(text))
                        : append_unredacted_json_string(out, text);
}

void append_unredacted_json_string(std::string& out, std::string_view text) {
  out += '"';
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) out += std::exchange(text, {});
  while (!text.empty()) {
    const Character next = take_character(text);
    if (!next.valid) {
      out += "\\ufffd";
    } else if (is_control_or_bidi(next.code)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(next.code));
    } else {
      if (next.code == '"' || next.code == '\\') out += '\\';
      out += next.bytes;
    }
  }
  out += '"';
}

}  // namespace hiwater
