#include "base/json/repair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/json/reader.hpp"
#include "base/text/text.hpp"
#include "base/text/utf8.hpp"
#include "hiwater/error.hpp"

namespace hiwater::json {
namespace {

class Repairer {
 public:
  enum class Dialect { strict, with_comments };

  Repairer(std::string_view text, const std::string& source, int first_line, Dialect dialect)
      : text_(text), rest_(text), source_(source), first_line_(first_line), dialect_(dialect) {}

  std::string run() {
    value(0);
    if (peek() != '\0' || !rest_.empty()) fail("expected the end of the JSON");
    return std::move(out_);
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    const std::string_view before = text_.substr(0, text_.size() - rest_.size());
    const auto line = first_line_ + std::count(before.begin(), before.end(), '\n');
    const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
    if (rest_.empty()) {
      throw Error(fmt::format("{}:{}:{}: the JSON ends too early", source_, line, column),
                  "the program that wrote it may have been cut off; make the file again");
    }
    throw Error(fmt::format("{}:{}:{}: {}, found '{:.12}'", source_, line, column, why,
                            rest_.substr(0, rest_.find('\n'))));
  }

  bool skip_comment() {
    if (dialect_ == Dialect::strict || !(rest_.starts_with("//") || rest_.starts_with("/*")))
      return false;
    const std::string_view ending = rest_[1] == '/' ? "\n" : "*/";
    const std::size_t end = rest_.find(ending, 2);
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + ending.size());
    return true;
  }

  char peek() {
    do {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    } while (skip_comment());
    return rest_.empty() ? '\0' : rest_.front();
  }

  void copy(std::size_t count) {
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    copy(1);
    return true;
  }

  void value(int depth) {
    const char first = peek();
    if (first == '"') return string();
    if (first != '{' && first != '[') return word();
    if (depth >= Document::most_depth)
      fail(fmt::format("expected at most {} levels of nesting", Document::most_depth));
    copy(1);
    const char closer = first == '{' ? '}' : ']';
    if (take(closer)) return;
    do {
      if (dialect_ == Dialect::with_comments && peek() == closer) {
        out_.pop_back();  // The trailing comma.
        break;
      }
      if (first == '{') {
        if (peek() != '"') fail("expected a name in double quotes");
        string();
        if (!take(':')) fail("expected ':'");
      }
      value(depth + 1);
    } while (take(','));
    if (!take(closer)) fail(fmt::format("expected ',' or '{}'", closer));
  }

  void word() {
    const std::string_view token = rest_.substr(
        0, rest_.find_first_of(dialect_ == Dialect::strict ? " \t\r\n,]}" : " \t\r\n,]}/"));
    if (token == "true" || token == "false" || token == "null") return copy(token.size());
    double number = 0;
    const auto [stop, error] = std::from_chars(token.data(), token.data() + token.size(), number);
    if (token.empty() || stop != token.data() + token.size()) fail("expected a value");
    const auto exact = to_number<std::int64_t>(token);
    const bool finite = error == std::errc() && std::isfinite(number);
    out_ += exact    ? std::to_string(*exact)
            : finite ? fmt::format("{}", number)
                     : std::string(nan_stand_in);
    rest_.remove_prefix(token.size());
  }

  std::optional<unsigned> escaped_unit(std::size_t at) const {
    if (rest_.size() < at + 6 || rest_.substr(at, 2) != "\\u") return std::nullopt;
    return to_number<unsigned>(rest_.substr(at + 2, 4), 16);
  }

  void escape() {
    if (rest_.size() > 1 && std::string_view("\"\\/bfnrt").find(rest_[1]) != std::string_view::npos)
      return copy(2);
    const auto code = escaped_unit(0);
    if (!code) fail("expected a valid escape");
    if (*code >> 10U == 0x36 && escaped_unit(6).value_or(0) >> 10U == 0x37) return copy(12);
    if (*code >> 11U != 0x1b) return copy(6);
    out_ += "\\ufffd";  // Half of a pair, as Python writes for a byte that is not UTF-8.
    rest_.remove_prefix(6);
  }

  void string() {
    copy(1);
    while (!rest_.starts_with('"')) {
      if (rest_.empty() || rest_.front() == '\n') fail("expected a closing '\"' on this line");
      if (rest_.front() == '\\') {
        escape();
        continue;
      }
      const Character next = take_character(rest_);
      if (next.valid && next.code >= 0x20) {
        out_ += next.bytes;
      } else {
        // A stray high byte is most likely Latin-1.
        out_ += fmt::format("\\u{:04x}", static_cast<unsigned char>(next.bytes[0]));
      }
    }
    copy(1);
  }

  std::string_view text_;
  std::string_view rest_;
  const std::string& source_;
  int first_line_;
  Dialect dialect_;
  std::string out_;
};

}  // namespace

std::string repaired(std::string_view text, const std::string& source, int first_line) {
  return Repairer(text, source, first_line, Repairer::Dialect::strict).run();
}

std::string without_comments(std::string_view text, const std::string& source) {
  return Repairer(text, source, 1, Repairer::Dialect::with_comments).run();
}

}  // namespace hiwater::json
