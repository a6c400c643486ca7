#include "base/text/units.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "hiwater/error.hpp"

namespace hiwater {
namespace {

double size_of(std::string_view text) { return parse_quantity(text, unit::bytes, "--limit"); }
double time_of(std::string_view text) { return parse_quantity(text, unit::seconds, "--timeout"); }

TEST(ParseQuantity, ReadsSizesAsPeopleTypeThem) {
  EXPECT_EQ(size_of("2GiB"), 2.0 * gib);
  EXPECT_EQ(size_of(" 2 GB "), 2e9);
  EXPECT_EQ(size_of("1.5g"), 1.5 * gib);
  EXPECT_EQ(size_of("512Mi"), 512.0 * mib);
  EXPECT_EQ(size_of("1e3"), 1000);
  EXPECT_EQ(size_of("0"), 0);
}

TEST(ParseQuantity, ReadsDurationsAsPeopleTypeThem) {
  EXPECT_DOUBLE_EQ(time_of("300ms"), 0.3);
  EXPECT_DOUBLE_EQ(time_of("2min"), 120);
  EXPECT_DOUBLE_EQ(time_of("1h 30m"), 5400);
  EXPECT_DOUBLE_EQ(time_of("50 µs"), 50e-6);
  EXPECT_DOUBLE_EQ(time_of(".5"), 0.5);
}

TEST(ParseQuantity, RefusesWhatIsUnclear) {
  for (const char* text :
       {"", "GiB", "-1g", "1,5g", "1g 2m", "inf", "nan", "1e99", "2 s", "1 000"}) {
    EXPECT_THROW(size_of(text), Error) << text;
  }
  EXPECT_THAT([] { time_of("1m30"); },
              testing::ThrowsMessage<Error>(testing::StrEq("--timeout: cannot read '1m30'")));
}

TEST(FormatQuantity, RoundsIntoTheNextUnit) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(gib - 1), "1.00 GiB");
  EXPECT_EQ(format_bytes(-300 * mib), "-300 MiB");
  EXPECT_EQ(format_seconds(0.99996), "1.00 s");
  EXPECT_EQ(format_seconds(0.01234), "12.3 ms");
  EXPECT_EQ(format_seconds(125), "2 min 05 s");
  EXPECT_EQ(format_seconds(7260), "2 h 01 min");
}

TEST(FormatQuantity, PrintsSizesThatReadBack) {
  EXPECT_TRUE(rc::check([](std::uint32_t number, std::uint8_t shift) {
    const auto bytes = static_cast<double>(Bytes{number} << (shift % 16));
    RC_ASSERT(std::abs(size_of(format_quantity(bytes, unit::bytes)) - bytes) <= bytes * 0.006);
  }));
}

}  // namespace
}  // namespace hiwater
