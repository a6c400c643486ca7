#pragma once

// Keeps secrets out of everything that hiwater writes. All text leaves through one of two
// functions, `append_json_string` for records and pages, and `printable` for terminals, Markdown,
// CSV and messages, and both call `redacted`. The others here are for text whose structure tells
// more, and for text that identifies a series, which must stay the same when a token is replaced by
// another.
//
//     HF_TOKEN=abc ./train --api-key xyz mysql://me:pw@db
//     HF_TOKEN=*** ./train --api-key *** mysql://me:***@db

#include <string>
#include <string_view>
#include <vector>

namespace hiwater {

/// With *** for what `secrets_in` finds, and for the values of secret environment variables.
std::string redacted(std::string_view text);
bool needs_redaction(std::string_view text);

/// The value of a parameter of that name.
std::string redacted_value(std::string_view name, std::string_view value);

std::vector<std::string> redacted_arguments(std::vector<std::string> arguments);

/// The name of a result, which may be a command line. Whether its secrets were masked before or
/// after it was quoted makes no difference.
std::string redacted_name(std::string name);

/// From now on, the secrets in these arguments are masked wherever else they appear, as they may in
/// the command's output.
void remember_secrets_in(const std::vector<std::string>& arguments);

}  // namespace hiwater
