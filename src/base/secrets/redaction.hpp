#pragma once

// Keeps secrets out of everything that hiwater writes. All output goes through `append_json_string`
// (records and pages) or `printable` (terminals, Markdown, CSV and messages), and both call
// `redacted`. The other functions are for structured text, such as an argument list, and for text
// that identifies a series, which must not change when a token is rotated.
//
//     HF_TOKEN=abc ./train --api-key xyz mysql://me:pw@db
//     HF_TOKEN=*** ./train --api-key *** mysql://me:***@db

#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// Replaces with *** every match of `secrets_in` and every value in `known_secrets`.
std::string redacted(std::string_view text);
bool needs_redaction(std::string_view text);

/// Redacts the value of a parameter, using its name as a hint.
std::string redacted_value(std::string_view name, std::string_view value);

std::vector<std::string> redacted_arguments(std::vector<std::string> arguments);

/// Redacts a result's name, which may be a command line. The output is the same whether the
/// arguments were masked before or after shell quoting.
std::string redacted_name(std::string name);

/// Adds the secrets in `arguments` to `known_secrets`, so that they are also masked elsewhere, such
/// as in the command's output.
void remember_secrets_in(const std::vector<std::string>& arguments);

}  // namespace hiwater
