#include "base/secrets/redaction.hpp"

#include <algorithm>
#include <optional>

#include "base/secrets/known_secrets.hpp"
#include "base/secrets/patterns.hpp"
#include "base/text/escape.hpp"

namespace hiwater {
namespace {

// No known secret is shorter, so shorter text need not be searched for them.
constexpr std::size_t min_secret_length = 6;

/// The inverse of `shell_quoted`. Nullopt if `shell_quoted` could not have produced `line`.
std::optional<std::vector<std::string>> shell_unquoted(std::string_view line) {
  std::vector<std::string> found(1);
  bool is_in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\'') {
      is_in_quotes = !is_in_quotes;
    } else if (!is_in_quotes && line[at] == ' ') {
      found.emplace_back();
    } else {
      if (!is_in_quotes && line[at] == '\\' && at + 1 < line.size()) ++at;
      found.back() += line[at];
    }
  }
  return shell_quoted(found) == line ? std::optional(found) : std::nullopt;
}

/// The suffix of `arguments[at]` that is the value of a secret flag or variable, including any
/// spaces and quotes. Empty if there is none.
std::string_view secret_suffix_of(const std::vector<std::string>& arguments, std::size_t at) {
  const std::string_view argument = arguments[at];
  const std::string_view previous = at > 0 ? std::string_view(arguments[at - 1]) : "";
  if (const std::size_t equals = argument.find('='); equals != argument.npos) {
    const std::string_view name = argument.substr(0, equals);
    const std::string_view value = argument.substr(equals + 1);
    // A shell script or a libpq connection string may also start with NAME=, and then has more text
    // after the value.
    const bool sets_a_variable = previous == "env" || previous == "-e" || previous == "--env" ||
                                 previous.find('=') != previous.npos;
    const bool value_spans_argument =
        name.starts_with('-') || sets_a_variable || value.find(' ') == value.npos;
    if (value_spans_argument && name.find_first_of(" /?;&") == name.npos && is_secret(name, value))
      return value;
  }
  if (previous.starts_with('-') && !argument.starts_with('-') &&
      previous.find_first_of("= ") == previous.npos && is_secret(previous, argument))
    return argument;
  // What a flag such as `-p` means depends on the program.
  constexpr std::size_t words_of_context = 8;
  if (at == 0 || !(previous.starts_with('-') || argument.starts_with("-p")) ||
      argument.find(' ') != argument.npos)
    return {};
  const std::string line =
      join({arguments.begin() + std::ptrdiff_t(at - std::min(at, words_of_context)),
            arguments.begin() + std::ptrdiff_t(at + 1)},
           " ");
  const std::vector<std::string_view> found = secrets_in(line);
  if (found.empty() || found.back().end() != std::string_view(line).end()) return {};
  return argument.substr(argument.size() - std::min(found.back().size(), argument.size()));
}

}  // namespace

bool needs_redaction(std::string_view text) {
  const auto occurs_in_text = [&](const std::string& secret) {
    return text.find(secret) != text.npos;
  };
  return text.size() >= min_secret_length &&
         (!secrets_in(text).empty() || std::ranges::any_of(known_secrets(), occurs_in_text));
}

std::string redacted(std::string_view text) {
  // A pattern may match only part of a known secret, so both are looked for in the original text.
  std::vector<std::string_view> secrets = secrets_in(text);
  if (text.size() >= min_secret_length) {
    for (const std::string& known : known_secrets()) {
      for (std::size_t at = 0; (at = text.find(known, at)) != text.npos; at += known.size())
        secrets.push_back(text.substr(at, known.size()));
    }
  }
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
  std::string result;
  const char* copied_to = text.data();
  for (const std::string_view secret : secrets) {
    if (secret.data() >= copied_to) result.append(copied_to, secret.data()).append(secret_mask);
    copied_to = std::max(copied_to, secret.data() + secret.size());
  }
  return result.append(copied_to, text.data() + text.size());
}

std::string redacted_value(std::string_view name, std::string_view value) {
  return is_secret(name, value) ? std::string(secret_mask) : redacted(value);
}

std::vector<std::string> redacted_arguments(std::vector<std::string> arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    std::string& argument = arguments[at];
    if (const std::size_t length = secret_suffix_of(arguments, at).size(); length > 0)
      argument.replace(argument.size() - length, length, secret_mask);
    argument = redacted(argument);
  }
  return arguments;
}

std::string redacted_name(std::string name) {
  if (!needs_redaction(name)) return name;
  const auto arguments = shell_unquoted(name);
  return arguments ? shell_quoted(redacted_arguments(*arguments)) : redacted(name);
}

void remember_secrets_in(const std::vector<std::string>& arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    std::vector<std::string_view> secrets = secrets_in(arguments[at]);
    secrets.push_back(secret_suffix_of(arguments, at));
    for (const std::string_view secret : secrets) {
      if (!secret.empty()) add_known_secret(secret);
    }
  }
}

}  // namespace hiwater
