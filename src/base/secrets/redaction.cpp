#include "base/secrets/redaction.hpp"

#include <algorithm>
#include <optional>

#include "base/secrets/known_secrets.hpp"
#include "base/secrets/patterns.hpp"
#include "base/text/escape.hpp"

namespace hiwater {
namespace {

constexpr std::size_t shortest_text_with_a_secret = 6;

/// The inverse of `shell_quoted`. Nothing for a text that it would not have written.
std::optional<std::vector<std::string>> words_that_were_quoted(std::string_view line) {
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

/// The end of an argument that is the value of a secret flag or variable, spaces and quotes and
/// all.
std::string_view secret_of_flag(const std::vector<std::string>& arguments, std::size_t at) {
  const std::string_view own = arguments[at];
  const std::string_view before = at > 0 ? std::string_view(arguments[at - 1]) : "";
  if (const std::size_t equals = own.find('='); equals != own.npos) {
    const std::string_view name = own.substr(0, equals);
    const std::string_view value = own.substr(equals + 1);
    // A script for a shell, or libpq's keywords, may begin with an assignment too.
    const bool sets_a_variable =
        before == "env" || before == "-e" || before == "--env" || before.find('=') != before.npos;
    const bool is_whole = name.starts_with('-') || sets_a_variable || value.find(' ') == value.npos;
    if (is_whole && name.find_first_of(" /?;&") == name.npos && is_secret(name, value))
      return value;
  }
  if (before.starts_with('-') && !own.starts_with('-') &&
      before.find_first_of("= ") == before.npos && is_secret(before, own))
    return own;
  // What a flag such as `-p` means depends on the program.
  constexpr std::size_t words_of_context = 8;
  if (at == 0 || !(before.starts_with('-') || own.starts_with("-p")) || own.find(' ') != own.npos)
    return {};
  const std::string line =
      join({arguments.begin() + std::ptrdiff_t(at - std::min(at, words_of_context)),
            arguments.begin() + std::ptrdiff_t(at + 1)},
           " ");
  const std::vector<std::string_view> found = secrets_in(line);
  if (found.empty() || found.back().end() != std::string_view(line).end()) return {};
  return own.substr(own.size() - std::min(found.back().size(), own.size()));
}

}  // namespace

bool needs_redaction(std::string_view text) {
  const auto is_in_it = [&](const std::string& secret) { return text.find(secret) != text.npos; };
  return text.size() >= shortest_text_with_a_secret &&
         (!secrets_in(text).empty() || std::ranges::any_of(known_secrets(), is_in_it));
}

std::string redacted(std::string_view text) {
  std::string result;
  const char* copied_to = text.data();
  for (const std::string_view secret : secrets_in(text)) {
    result.append(copied_to, secret.data()).append(secret_mask);
    copied_to = secret.data() + secret.size();
  }
  result.append(copied_to, text.data() + text.size());
  if (text.size() < shortest_text_with_a_secret) return result;
  for (const std::string& secret : known_secrets()) {
    for (std::size_t at = 0; (at = result.find(secret, at)) != result.npos;
         at += secret_mask.size())
      result.replace(at, secret.size(), secret_mask);
  }
  return result;
}

std::string redacted_value(std::string_view name, std::string_view value) {
  return is_secret(name, value) ? std::string(secret_mask) : redacted(value);
}

std::vector<std::string> redacted_arguments(std::vector<std::string> arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    std::string& own = arguments[at];
    if (const std::size_t length = secret_of_flag(arguments, at).size(); length > 0)
      own.replace(own.size() - length, length, secret_mask);
    own = redacted(own);
  }
  return arguments;
}

std::string redacted_name(std::string name) {
  if (!needs_redaction(name)) return name;
  const auto arguments = words_that_were_quoted(name);
  return arguments ? shell_quoted(redacted_arguments(*arguments)) : redacted(name);
}

void remember_secrets_in(const std::vector<std::string>& arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    std::vector<std::string_view> secrets = secrets_in(arguments[at]);
    secrets.push_back(secret_of_flag(arguments, at));
    for (const std::string_view secret : secrets) {
      if (!secret.empty()) add_known_secret(secret);
    }
  }
}

}  // namespace hiwater
