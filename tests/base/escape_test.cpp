#include "base/text/escape.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "base/json/writer.hpp"
#include "base/system/subprocess.hpp"

namespace hiwater {
namespace {

TEST(Printable, KeepsLettersAndDisarmsTheRest) {
  EXPECT_EQ(printable("größe 日本"), "größe 日本");
  EXPECT_EQ(printable("a\x1b[2J\r\n"), "a\\x1b[2J\\x0d\\n");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");  // The one-character form of ESC [.
  EXPECT_EQ(printable("\xc0\x9b\xe2\x80"), "\\xc0\\x9b\\xe2\\x80");  // Overlong, then cut off.
}

TEST(Printable, ChangesNothingTheSecondTime) {
  EXPECT_TRUE(rc::check([](const std::string& text) {
    RC_ASSERT(printable(printable(text)) == printable(text));
    RC_ASSERT(printable(text).find('\x1b') == std::string::npos);
  }));
}

TEST(ShellQuoted, IsReadBackByAShell) {
  const std::string line = shell_quoted({"printf", "<%s>", "", "it's", "$HOME `id` *", "a\nb"});
  EXPECT_EQ(output_of({"sh", "-c", line}).out, "<><it's><$HOME `id` *><a\nb>");
}

TEST(JsonWriter, WritesStrictJson) {
  json::Writer out;
  out.object([&] {
    out.field("text", "\"\\\n\xff");
    out.key("numbers").array(std::vector{0.1, 52428800.0, std::nan("")});
    out.field("unknown", Reading<int>(Unavailable{}));
    out.key("empty").object([] {});
  });
  EXPECT_EQ(out.line(), R"({"text":"\"\\\u000a\ufffd","numbers":[0.1,52428800,null],)"
                        R"("unknown":null,"empty":{}})"
                        "\n");
}

TEST(PlainWords, AreWhatAShellWouldFindOrElseNothing) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(split_simple_command(R"( grep  -e 'a $b'"c d" --x=1 '' )"),
            (Words{"grep", "-e", "a $bc d", "--x=1", ""}));
  for (const char* line :
       {"a | b", "a > b", "A=1 a", "a *", "a \"$b\"", "a 'b", "a\\ b", "a ~", "a\nb"})
    EXPECT_EQ(split_simple_command(line), std::nullopt) << line;
}

}  // namespace
}  // namespace hiwater
