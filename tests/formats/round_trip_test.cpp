#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/system/clock.hpp"
#include "base/text/dates.hpp"
#include "formats/exports/asv.hpp"
#include "formats/file_reader.hpp"
#include "formats/read_paths.hpp"
#include "formats/table_text.hpp"
#include "record/json/record_json.hpp"
#include "support/scratch_folder.hpp"

namespace hiwater {
namespace {

std::string any_name() {
  return "n" +
         *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab/.\\\"' ,:=<{\n\t%")));
}

/// Distinct cases, each with a time and samples.
Record any_record() {
  Record record{1'700'000'000, {any_name()}, Commit{"0123456789abcdef", 1'600'000'000}};
  for (int i = 0, count = *rc::gen::inRange(1, 6); i < count; ++i) {
    Metric time{metric::time, unit::seconds, *rc::gen::inRange(0, 1'000'000) / 7e3};
    for (const std::uint16_t sample : *rc::gen::arbitrary<std::vector<std::uint16_t>>())
      time.samples.push_back(sample / 3e9);
    record.results.push_back(
        {std::to_string(i % 2), {{"p", any_name() + std::to_string(i)}}, Status::ok, "", {time}});
  }
  return record;
}

TEST(RoundTrip, ThroughJsonChangesNothing) {
  EXPECT_TRUE(rc::check([] {
    const std::string line = to_json(any_record());
    std::string again;
    TextBuffer input([&](std::string& text) {
      text += line;
      return false;
    });
    FileReader("", {}, [&](const Record& read) { again = to_json(read); }).read(input);
    RC_ASSERT(again == line);
  }));
}

TEST(RoundTrip, ThroughAsvKeepsEveryValueAndSample) {
  EXPECT_TRUE(rc::check([] {
    const ScratchFolder folder;
    const Record record = any_record();
    export_to_asv({record}, folder.path(), {});
    const auto figures = [](const Record& from) {
      std::map<std::string, std::pair<double, std::vector<double>>> all;
      for (const Result& r : from.results)
        all[title_of(r)] = {r.metrics.at(0).figure.exact().value(), r.metrics.at(0).samples};
      return all;
    };
    RC_ASSERT(figures(read_paths({folder.path()}).records.at(0)) == figures(record));
  }));
}

TEST(RoundTrip, OfDates) {
  EXPECT_TRUE(
      rc::check([](std::uint32_t time) { RC_ASSERT(*parse_date(format_utc(time)) == time); }));
  EXPECT_EQ(parse_date("1970-01-02T01:30:00.5+01:30"), 86400.5);
  EXPECT_FALSE(parse_date("2026-02-30"));
  EXPECT_FALSE(parse_date("01/02/2026"));
}

TEST(Cells, AreUnquotedAndTrimmed) {
  EXPECT_EQ(cells_of(R"( a ;"b;""c""";)", ';'), (std::vector<std::string>{"a", R"(b;"c")", ""}));
}

}  // namespace
}  // namespace hiwater
