#pragma once

// Keeps users' text as text, wherever it goes.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// Valid UTF-8 that cannot move a terminal's cursor or reorder a line: such bytes become `\xNN`.
std::string without_control_characters(std::string_view text);

/// The same, with its secrets masked. All text that people read goes through here.
std::string printable(std::string_view text);

/// A command line that a POSIX shell reads back to `arguments`.
std::string shell_quoted(const std::vector<std::string>& arguments);

/// Quoted if need be, and with an apostrophe before what a spreadsheet would take for a formula.
std::string csv_cell(std::string_view text);

/// For any place in Markdown, a table's cell too. It makes no link, and mentions nobody.
std::string markdown_text(std::string_view text);

/// The words of a command line, or nothing if it takes a shell to make sense of it.
std::optional<std::vector<std::string>> plain_words_of(std::string_view command);

/// Appends a JSON string, with its secrets masked. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

/// The same for the name of a member, which is no secret.
void append_json_key(std::string& out, std::string_view text);

}  // namespace hiwater
