#include "base/json/reader.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/files/text_stream.hpp"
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
            "f.json:2:10: unexpected character, expected a string for object key, found ','");
  EXPECT_EQ(complaint_about("{\"a\": [1, 2"), "f.json:1:12: the JSON ends too early");
  EXPECT_THAT(complaint_about(std::string(100'000, '[') + std::string(100'000, ']')),
              testing::HasSubstr("at most 100 levels"));
}

TEST(JsonReader, ReadsWhatRealProgramsWrite) {
  const Document document("[NaN, -nan, inf, -Infinity, 1e999, 100000000000000000000, \"café NaN\"]",
                          "");
  EXPECT_EQ(document.root().label(), "[NaN,NaN,NaN,NaN,NaN,1e+20,\"café NaN\"]");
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

TEST(JsonReader, LabelsAListAsStoredSeriesHaveIt) {
  EXPECT_EQ(Document(R"([1e-5, 2.0, 3, {"a\n": null}])", "").root().label(),
            R"([1e-05,2.0,3,{"a\n":null}])");
}

TEST(JsonReader, TakesCommentsOnlyWhenAsked) {
  const char* text = "{ // \"a\": 0\n\"url\": \"x://y\", /* , */ \"b\": [1,2/**/,], }";
  EXPECT_EQ(Document(text, "", Document::Dialect::with_comments).root().as_json(),
            R"({"url":"x://y","b":[1,2]})");
  EXPECT_THROW(Document("[1,]", ""), Error);
}

TEST(JsonReader, TakesOneValueFromAStreamWhereverTheWindowEnds) {
  const std::string value = R"({"a": ["}", -Infinity, true, 1.5e3, "\ud83d\ude00é"],)"
                            "\n"
                            R"("b": {}})";
  for (std::size_t window = 1; window < value.size() + 5; ++window) {
    std::size_t at = 0;
    TextBuffer input([&, file = value + " rest"](std::string& text) {
      if (at < file.size()) text += file[at];
      return at++ < file.size();
    });
    EXPECT_EQ(Document(input, "", window).root().as_json(),
              R"({"a":["}",NaN,true,1500.0,"😀é"],"b":{}})");
    input.fill(99);
    EXPECT_EQ(input.text(), " rest");
    EXPECT_EQ(input.line(), 2);
  }
}

TEST(TextDecoder, UndoesWhatEditorsDo) {
  using namespace std::string_literals;
  EXPECT_EQ(TextDecoder("").decode("\ufeffa\r\nb\rc"), "a\nb\nc");
  EXPECT_EQ(TextDecoder("").decode("\xff\xfe\xe9\0\r\0\n\0\x3d\xd8\0\xde"s), "é\n😀");
  EXPECT_EQ(TextDecoder("").decode("\xfe\xff\0a\0b"s), "ab");
}

TEST(TextDecoder, JoinsWhatABlockBoundarySplits) {
  TextDecoder decoder("");
  EXPECT_EQ(decoder.decode("a\xc3"), "a");
  EXPECT_EQ(decoder.decode("\xa9\r"), "é\n");
  EXPECT_EQ(decoder.decode("\nb"), "b");
}

TEST(TextDecoder, NamesAByteThatIsNotText) {
  EXPECT_THAT(
      [] { TextDecoder("f").decode("caf\xe9 au lait"); },
      testing::ThrowsMessage<InvalidText>("f: the byte 0xe9 at offset 3 is not valid UTF-8"));
}

}  // namespace
}  // namespace hiwater::json
