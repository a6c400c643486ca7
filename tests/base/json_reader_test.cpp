#include "base/json/reader.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/files/text_file.hpp"
#include "base/json/writer.hpp"

namespace hiwater::json {
namespace {

template <class Read>
std::string complaint_about(std::string_view text, Read read) {
  try {
    const Document document(text, "f.json");
    read(document.root());
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

std::string complaint_about(std::string_view text) {
  return complaint_about(text, [](const Node&) {});
}

TEST(JsonReader, NamesThePlaceOfAWrongType) {
  EXPECT_EQ(complaint_about(R"({"a": [{"b": 1}, {"b": "x"}]})",
                            [](const Node& root) { root.at("a").items()[1].at("b").number(); }),
            R"(f.json: a[1].b: expected a number, found "x")");
}

TEST(JsonReader, NamesTheLineAndColumnOfBrokenText) {
  EXPECT_EQ(complaint_about("{\n  \"a\": 1,,\n}"),
            "f.json:2:10: expected a name in double quotes, found ','");
  EXPECT_EQ(complaint_about("{\"a\": [1, 2"), "f.json:1:12: the JSON ends too early");
  EXPECT_THAT(complaint_about(std::string(100'000, '[')), testing::HasSubstr("at most 100 levels"));
}

TEST(JsonReader, ReadsWhatRealProgramsWrite) {
  const Document document(
      "[NaN, -nan, inf, -Infinity, 1e999, 100000000000000000000, \"caf\xe9 \\udcff NaN\"]", "");
  EXPECT_EQ(document.root().label(), "[NaN,NaN,NaN,NaN,NaN,1e+20,\"café \xef\xbf\xbd NaN\"]");
}

TEST(JsonReader, ReadsBackEveryNumberThatWeWrite) {
  EXPECT_TRUE(rc::check([](double number, std::int64_t whole) {
    Writer out;
    out.object([&] { out.field("n", number), out.field("w", whole); });
    const Document document(out.line(), "");
    RC_ASSERT(document.root().at("n").number() == number);
    RC_ASSERT(document.root().at("w").integer() == whole);
  }));
}

TEST(DecodeText, UndoesWhatEditorsDo) {
  using namespace std::string_literals;
  EXPECT_EQ(decode_text("\xef\xbb\xbf"
                        "a\r\nb\rc"),
            "a\nb\nc");
  EXPECT_EQ(decode_text("\xff\xfe\xe9\0\r\0\n\0\x3d\xd8\0\xde"s), "é\n😀");
  EXPECT_EQ(decode_text("\0a\0b"s), "ab");
}

}  // namespace
}  // namespace hiwater::json
