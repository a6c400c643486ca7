#pragma once

// Escapes untrusted text for terminals, shells, CSV, Markdown and JSON.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// Replaces invalid UTF-8, control characters and bidirectional overrides with `\xNN`, so that the
/// text cannot move a terminal's cursor or reorder a line.
std::string without_control_characters(std::string_view text);

/// Masks secrets and escapes control characters. All text that people read goes through here.
std::string printable(std::string_view text);

/// Quotes `arguments` into a command line that a POSIX shell splits back into the same words.
std::string shell_quoted(const std::vector<std::string>& arguments);

/// Quotes the cell if needed. Text that a spreadsheet would run as a formula gets a leading '.
std::string csv_cell(std::string_view text);

/// Safe anywhere in Markdown, even in a table cell. Produces no autolinks or @-mentions.
std::string markdown_text(std::string_view text);

/// Splits a command line into words. Nullopt if it needs a shell, as for pipes or variables.
std::optional<std::vector<std::string>> split_simple_command(std::string_view command);

/// Appends a JSON string, with its secrets masked. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

/// Like `append_json_string`, but masks nothing: a member's name is not a secret.
void append_unredacted_json_string(std::string& out, std::string_view text);

}  // namespace hiwater
