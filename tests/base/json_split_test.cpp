#include <gmock/gmock.h>

#include "base/json/repair.hpp"
#include "base/json/split.hpp"

namespace hiwater {
namespace {

TEST(NextDocument, PassesOverNoiseAndBracesInText) {
  const std::string_view text = "noise {\"no\": 1}\n{\"a\": \"}\"} more\n{\"b\": {}}";
  const auto first = json::next_document(text, 0).value();
  EXPECT_EQ(text.substr(first.begin, first.end - first.begin), R"({"a": "}"})");
  const auto second = json::next_document(text, first.end).value();
  EXPECT_EQ(text.substr(second.begin), R"({"b": {}})");
  EXPECT_FALSE(json::next_document(text, second.end));
}

TEST(WithoutComments, LeavesWhatOnlyLooksLikeOne) {
  EXPECT_EQ(
      json::without_comments("{ // \"a\": 0\n\"url\": \"x://y\", /* , */ \"b\": [1,2/**/,], }", ""),
      R"({"url":"x://y","b":[1,2]})");
  EXPECT_THROW(json::repaired("[1,]", "", 1), std::runtime_error);
}

}  // namespace

}  // namespace hiwater
