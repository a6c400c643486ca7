#include "report/text/summary.hpp"

#include <gtest/gtest.h>

#include "term/table.hpp"

namespace hiwater {
namespace {

TEST(Summary, ShowsFiguresPlotMakersAndOneReason) {
  const Unavailable none{Unavailable::Cause::no_driver, "no GPU was found"};
  const Result result{
      .name = "make",
      .params = {{"jobs", "2"}},
      .metrics = {{"time", "seconds", 40.0},
                  {"cpu_time", "seconds", 76.0},
                  {"host_peak", "bytes", 700.0 * mib},
                  {"gpu_peak", "bytes", none},
                  {"gpu_util", "percent", none},
                  {"gpu_energy", "joules", none}},
      .timelines = {
          {.name = "host",
           .points = {{0, 0}, {20, 700 * mib}, {30, 100 * mib}, {40, 100 * mib}},
           .at_peak = {{3, "cc1plus", 400 * mib}, {4, "cc1plus", 299 * mib}, {2, "make", mib}}}}};
  EXPECT_EQ(summary_of(result, {}),
            "make jobs=2\n"
            "  time        40.0 s\n"
            "  cpu time    76.0 s  1.9 cores\n"
            "  host peak  700 MiB  ▁▁▁▁▁▁▁▁▁▁▁▁██████▂▂▂▂▂▂\n"
            "                      2 × cc1plus 699 MiB, 1 more\n"
            "  gpu        unknown: no GPU was found\n");
}

TEST(Summary, NamesEachUnknownHostMetricThoughTheyShareAReason) {
  const Unavailable forked{.detail = "it forked"};
  const Result result{.name = "scope",
                      .metrics = {{"time", "seconds", 40.0},
                                  {"cpu_time", "seconds", forked},
                                  {"host_peak", "bytes", forked},
                                  {"gpu_peak", "bytes", forked},
                                  {"gpu_util", "percent", forked},
                                  {"gpu_energy", "joules", forked}}};
  EXPECT_EQ(summary_of(result, {}),
            "scope\n"
            "  time       40.0 s\n"
            "  cpu time   unknown: it forked\n"
            "  host peak  unknown: it forked\n"
            "  gpu        unknown: it forked\n");
}

TEST(Summary, GivesOneLineToAResultThatHasNoFigureForOneReason) {
  const Unavailable why{.detail = "it did not start"};
  const Result result{.name = "make",
                      .metrics = {{"time", "seconds", why}, {"host_peak", "bytes", why}}};
  EXPECT_EQ(summary_of(result, {}), "make\n  no figures  unknown: it did not start\n");
}

TEST(Table, AlignsWideCharactersAndCutsAtTheEdge) {
  Table table("lrl");
  table.add({{"日本"}, {"1"}, {"a long remark"}});
  table.add({{"a"}, {"100"}});
  EXPECT_EQ(table.render({.columns = 16}, Table::Overflow::cut), "日本    1  a lo…\na     100\n");
}

}  // namespace
}  // namespace hiwater
