#include "base/secrets/patterns.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/text/text.hpp"

namespace hiwater {
namespace {

using Text = std::string_view;
constexpr std::size_t not_found = Text::npos;
constexpr std::size_t max_program_distance = 200;  // Characters from a program's name to its flag.
constexpr Text word_ends = " \t\r\n'\"";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_alphanumeric(char c) { return is_digit(c) || is_capital(c) || (c >= 'a' && c <= 'z'); }
bool is_name_character(char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.'; }
bool is_quote(char c) { return c == '\'' || c == '"'; }

/// `list` has a space before and after each word.
bool is_listed(Text word, Text list) {
  return list.find(" " + std::string(word) + " ") != not_found;
}

/// Splits a name into lower-case words: "X-apiKey" gives x, api, key.
std::vector<std::string> words_of_name(Text name) {
  std::string spaced;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_capital(name[at]) && !is_capital(name[at - 1])) spaced += ' ';
    spaced += is_alphanumeric(name[at]) ? name[at] : ' ';
  }
  spaced = lower_case(spaced);
  const auto found = words(spaced);
  return {found.begin(), found.end()};
}

/// A fast filter on the last three letters, since every name in every record is checked.
bool may_end_in_a_secret_word(Text name) {
  if (name.size() < 3) return false;
  const auto lower_case = [&](std::size_t from_end) {
    return char(name[name.size() - from_end] | 0x20);
  };
  const std::array letters{lower_case(3), lower_case(2), lower_case(1)};
  const Text ending(letters.data(), letters.size());
  constexpr std::array<Text, 16> endings{"ken", "key", "ass", "pat", "sig", "ure", "uth", "ase",
                                         "ord", "pwd", "swd", "ret", "ial", "als", "ion", "kie"};
  return ending.ends_with("pw") || std::ranges::find(endings, ending) != endings.end();
}

/// How strongly a name suggests a secret. Weak names (`token`, `SHARD_KEY`) are often settings.
enum class NameHint { none, weak, strong };

NameHint classify_name(Text name) {
  using enum NameHint;
  while (!name.empty() && (is_digit(name.back()) || name.back() == '_')) name.remove_suffix(1);
  if (!may_end_in_a_secret_word(name)) return none;
  const std::vector<std::string> parts = words_of_name(name);
  if (parts.empty()) return none;
  const std::string& last = parts.back();
  const Text previous = parts.size() > 1 ? Text(parts[parts.size() - 2]) : Text();
  const bool is_a_switch =
      name.starts_with('-') &&
      is_listed(parts.front(), " no use with without ask show require skip enable disable ");
  const bool is_a_variable =
      std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  if (is_a_switch || previous == "per" || name == "PWD") return none;
  if (last == "token") {
    if (is_listed(previous,
                  " bos eos pad unk sep cls mask special start stop end first last next new max "
                  "min num n to by "))
      return none;
    return previous.empty() && !is_a_variable && !name.starts_with('-') ? weak : strong;
  }
  if (last == "key") {
    if (is_listed(previous, " cache sort primary partition public gpg ")) return none;
    return is_listed(previous, " api access secret private auth account license master client app ")
               ? strong
               : weak;
  }
  if (is_listed(last, " pass pw ")) {
    const bool is_a_processing_pass =
        previous.empty() ||
        is_listed(previous,
                  " opt compiler llvm render first second forward backward single multi ");
    return (is_a_variable && !is_a_processing_pass) || is_listed(previous, " db user admin ")
               ? strong
               : weak;
  }
  if (is_listed(last, " pat sig signature auth ") || (last == "base" && previous == "key"))
    return weak;
  const bool is_strong = last.ends_with("password") || (is_a_variable && last.ends_with("token")) ||
                         is_listed(last,
                                   " pwd passwd passphrase secret credential credentials apikey "
                                   "accesskey secretkey authtoken authorization cookie sshpass ");
  return is_strong ? strong : none;
}

/// False for values such as `inline`, `LoopUnroll`, `uint64_t`, `data/input.bin` or `rsa2048`.
bool looks_random(Text value) {
  if (std::ranges::all_of(value, is_digit)) return value.size() >= 12;
  const bool has_a_digit = std::ranges::any_of(value, is_digit);
  if (value.size() >= 16) return has_a_digit || std::ranges::all_of(value, is_alphanumeric);
  return value.size() >= 8 && has_a_digit && value.find_first_of("_/:.") == not_found;
}

/// `secret_at` checks whether the character at an index introduces a secret, as the "=" of an
/// assignment or the "-" of a flag does. It returns the secret, or an empty view.
class SecretFinder {
 public:
  explicit SecretFinder(Text text) : text_(text) {}

  Text secret_at(std::size_t at) const {
    switch (text_[at]) {
      case ':': return text_from(at).starts_with("://") ? in_url(at) : after_colon(at);
      case '@': return text_from(at).starts_with("@tcp(") ? in_mysql_dsn(at) : Text();
      case '=': return after_equals_sign(at);
      case '-': return starts_a_word(at) ? after_flag(at) : Text();
      case 'B': return text_from(at).starts_with("Bearer ") ? long_word_at(at + 7) : Text();
      case 'A':
      case 'g':
      case 'h':
      case 's':
      case 'x': return is_name_character(char_before(at)) ? Text() : service_token_at(at);
      default: return {};
    }
  }

 private:
  Text text_from(std::size_t at) const { return text_.substr(std::min(at, text_.size())); }
  Text text_until(std::size_t at, Text ends) const {
    return text_from(at).substr(0, text_from(at).find_first_of(ends));
  }
  char char_at(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  char char_before(std::size_t at) const { return at == 0 ? ' ' : text_[at - 1]; }
  bool starts_a_word(std::size_t at) const { return word_ends.find(char_before(at)) != not_found; }
  std::size_t after_spaces(std::size_t at) const { return text_.find_first_not_of(" \t", at); }

  /// The name that ends at index `end`, skipping one space and a closing quote.
  Text name_before(std::size_t end) const {
    if (char_before(end) == ' ' && end > 0) --end;
    if (is_quote(char_before(end))) --end;
    std::size_t start = end;
    while (is_name_character(char_before(start))) --start;
    return text_.substr(start, end - start);
  }

  /// The quoted string at `at`, or if there is no quote, the text up to the first of `ends`.
  Text value_at(std::size_t at, Text ends = word_ends) const {
    if (char_at(at) == '\\' && is_quote(char_at(at + 1))) return text_until(at + 2, "\\");
    return is_quote(char_at(at)) ? text_until(at + 1, text_.substr(at, 1)) : text_until(at, ends);
  }

  Text long_word_at(std::size_t at) const {
    const Text word = text_until(at, word_ends);
    return word.size() >= 8 ? word : Text();
  }

  Text in_url(std::size_t colon) const {
    Text rest = text_until(colon + 3, word_ends);
    rest = rest.substr(0, rest.find("://"));
    const bool is_web =
        name_before(colon).ends_with("http") || name_before(colon).ends_with("https");
    // Pasted passwords may contain unescaped @ and /, so take the last @. In an HTTP URL, stop at
    // the path, which may contain an @ too.
    const std::size_t at_sign =
        rest.rfind('@', is_web ? rest.find('/', rest.find('@')) : not_found);
    if (at_sign == not_found || rest.substr(at_sign).starts_with("@sha256:")) return {};
    const Text credentials = rest.substr(0, at_sign);
    const std::size_t separator = credentials.find(':');
    const std::size_t slash = credentials.find('/');
    if (separator == not_found || slash < separator)
      return slash == not_found &&
                     (is_web || (credentials.size() >= 16 && looks_random(credentials)))
                 ? credentials
                 : Text();
    const Text password = credentials.substr(separator + 1);
    const bool is_a_port = is_web && slash != not_found &&
                           std::ranges::all_of(password.substr(0, password.find('/')), is_digit);
    if (is_a_port) return {};
    constexpr std::size_t max_user_name_length = 19;  // A longer user name is itself a token.
    return is_web && separator > max_user_name_length ? credentials : password;
  }

  /// Go's driver for MySQL takes me:password@tcp(host).
  Text in_mysql_dsn(std::size_t at) const {
    const Text login = text_.substr(0, at).substr(text_.find_last_of(word_ends, at) + 1);
    return login.find(':') == not_found ? Text() : login.substr(login.find(':') + 1);
  }

  Text after_equals_sign(std::size_t at) const {
    const Text name = name_before(at);
    if (char_at(at + 1) == '=' || !is_secret_name(name)) return {};
    // `name = value` with spaces may be source code, where an identifier or a call is no secret.
    if (char_at(at + 1) == ' ') {
      const Text spaced = value_at(at + 2);
      const bool is_a_literal = is_quote(char_at(at + 2)) ||
                                (looks_random(spaced) && spaced.find_first_of("([.") == not_found);
      return is_a_literal && is_secret(name, spaced) ? spaced : Text();
    }
    const char opener = char_before(std::size_t(name.data() - text_.data()));
    const bool is_in_a_query = opener == '?' || opener == '&';
    const Text value = value_at(at + 1, is_in_a_query   ? " \t\r\n'\"&"
                                        : opener == ';' ? " \t\r\n'\";"
                                                        : word_ends);
    return is_secret(name, value) ? value : Text();
  }

  /// The value of `name: value`, in JSON or in an HTTP header.
  Text after_colon(std::size_t at) const {
    if (char_at(at + 1) == ':' || char_before(at) == ':') return {};
    const Text name = name_before(at);
    if (!is_secret_name(name)) return {};
    const std::size_t start = after_spaces(at + 1);
    if (start == not_found) return {};
    const bool has_a_scheme =
        is_listed(lower_case(name), " authorization proxy-authorization cookie ");
    const bool is_a_header = has_a_scheme || (name.find('-') != not_found && name[0] != '-');
    const Text value = value_at(start, has_a_scheme ? "\r\n'\"" : word_ends);
    // Unless the value looks like a literal, the text may be prose or a type annotation.
    const bool is_a_literal =
        is_a_header || is_quote(char_at(start)) ||
        (start > at + 1 && looks_random(value) && value.find_first_of("([<") == not_found);
    return is_a_literal && is_secret(name, value) ? value : Text();
  }

  /// A flag's secret value: the next word, or the next item of a JSON array.
  Text after_flag(std::size_t at) const {
    const Text flag = text_until(at, " \t\r\n'\"=");
    std::size_t start = at + flag.size();
    const auto follows_program = [&](Text program) {
      return text_
                 .substr(at - std::min(at, max_program_distance),
                         std::min(at, max_program_distance))
                 .find(program) != not_found;
    };
    if (flag.starts_with("-p") && flag.size() > 2 &&
        std::ranges::any_of(
            std::array{"mysql ", "mysqldump ", "mysqladmin ", "mysqlslap ", "mariadb "},
            follows_program))
      return may_be_secret(flag.substr(2)) ? flag.substr(2) : Text();
    if (flag == "--user" && char_at(start) == '=') {
      ++start;
    } else if (text_from(start).starts_with("\",\"")) {
      start += 2;
    } else if (char_at(start) == ' ' || char_at(start) == '\t') {
      start = after_spaces(start);
    } else {
      return {};
    }
    if (start == not_found || char_at(start) == '-') return {};
    const Text value = value_at(start);
    if (flag == "-u" ||
        flag == "--user") {  // curl's user:password, but not "a.py::test" or "1000:1000".
      const Text password = value.substr(std::min(value.find(':'), value.size() - 1) + 1);
      const bool is_a_login = std::ranges::count(value, ':') == 1 &&
                              value.find(".py:") == not_found && !password.starts_with("//");
      return is_a_login && may_be_secret(password) && !std::ranges::all_of(password, is_digit)
                 ? password
                 : Text();
    }
    const bool is_a_password =
        (flag == "-p" && (follows_program("sshpass") || follows_program(" login "))) ||
        (flag == "-a" && follows_program("redis-"));
    return is_secret(is_a_password ? "password" : flag, value) ? value : Text();
  }

  /// Recognises the tokens of GitHub, GitLab, Hugging Face, OpenAI, Slack and AWS by prefix.
  Text service_token_at(std::size_t at) const {
    constexpr std::ptrdiff_t min_random_length = 16;
    if (Text("hilfkoK").find(char_at(at + 1)) == not_found) return {};
    for (const Text prefix : {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "hf_", "sk-",
                              "xoxb-", "xoxp-", "AKIA"}) {
      if (!text_from(at).starts_with(prefix)) continue;
      const Text rest = text_from(at + prefix.size());
      const Text body(rest.begin(), std::ranges::find_if_not(rest, is_name_character));
      // Unlike hf_trainer_with_accumulation, a token has a long alphanumeric run with capitals.
      for (auto run = body.begin(); run != body.end();) {
        const auto end = std::find_if_not(run, body.end(), is_alphanumeric);
        if (end - run >= min_random_length && std::any_of(run, end, is_capital))
          return text_.substr(at, prefix.size() + body.size());
        run = std::find_if(end, body.end(), is_alphanumeric);
      }
    }
    return {};
  }

  Text text_;
};

}  // namespace

bool is_secret(std::string_view name, std::string_view value) {
  const NameHint hint = classify_name(name);
  return hint != NameHint::none && may_be_secret(value) &&
         (hint == NameHint::strong || looks_random(value));
}

bool is_secret_name(std::string_view name) { return classify_name(name) != NameHint::none; }

bool is_plain_word(std::string_view value) {
  constexpr std::size_t max_length = 16;
  return value.size() <= max_length && std::ranges::none_of(value, [](char c) {
           return is_digit(c) || is_capital(c) || !is_name_character(c);
         });
}

bool may_be_secret(std::string_view value) {
  const bool is_a_small_number = value.size() <= 4 && std::ranges::all_of(value, is_digit);
  const bool is_a_variable = value.size() > 1 && value[0] == '$' &&
                             (value[1] == '{' || value[1] == '(' || is_capital(value[1]));
  return !is_a_small_number && !is_a_variable && value != secret_mask &&
         !is_listed(lower_case(value), " true false yes no on off none null ");
}

std::vector<std::string_view> secrets_in(std::string_view text) {
  std::vector<std::string_view> found;
  const SecretFinder finder(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const Text secret = finder.secret_at(at);
    if (secret.empty() || secret == secret_mask ||
        (!found.empty() && secret.begin() < found.back().end()))
      continue;
    found.push_back(secret);
    at = std::max(at, std::size_t(secret.data() - text.data()) + secret.size() - 1);
  }
  return found;
}

}  // namespace hiwater
