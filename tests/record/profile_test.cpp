#include <gtest/gtest.h>

#include "record/json/record_json.hpp"

namespace hiwater {
namespace {

const StackFrame main_frame{"main", "a.py", 1};

TEST(Profile, AddsUpRowsThatReadTheSameAndKeepsEachFrameOnce) {
  Profile profile("host", "bytes");
  profile.add("heap", {{"load", "a.c", 7, "a.out", 0x10}, main_frame}, 100);
  profile.add("heap", {{"load", "a.c", 7, "a.out", 0x18}, main_frame}, 20);
  profile.add("heap", {{"load", "a.c", 8}, main_frame}, 3);
  profile.add("freed", {}, 4);

  ASSERT_EQ(profile.rows().size(), 3);
  EXPECT_EQ(profile.rows()[0].value, 120);
  EXPECT_EQ(profile.stacks().frame_count(), 3);
  const Stack second = profile.stacks().stack_at(profile.rows()[1].stack);
  ASSERT_EQ(second.size(), 2);
  EXPECT_EQ(second.front().line, 8);
  EXPECT_EQ(second.back().function, "main");
}

TEST(RecordJson, KeepsPhasesProfilesAndAnyTimeline) {
  Result result{.name = "train", .timelines = {{"swap", {{0.5, 8}}, {{7, "python", 8}}}}};
  result.why.profiles.emplace_back("cpu", "seconds").add("", {main_frame}, 1.5);
  result.phases.push_back({.name = "step",
                           .metrics = {new_metric(metric::time, 2.0)},
                           .phases = {{"backward"}},
                           .count = 30});

  const std::string line = to_json({.results = {result}});
  const Record record = read_record(json::Document(line, "").root());
  EXPECT_EQ(to_json(record), line);
  const Result& read = record.results.at(0);
  EXPECT_EQ(read.timeline("swap").at_peak.at(0).name, "python");
  EXPECT_EQ(read.why.profiles.at(0).rows().at(0).value, 1.5);
  EXPECT_EQ(read.phases.at(0).count, 30);
  EXPECT_EQ(read.phases.at(0).phases.at(0).name, "backward");
}

TEST(RecordJson, PassesOverAUsersOwnFieldsOfTheseNames) {
  const json::Document document(R"({"hiwater": 1, "results": [
    {"name": "a", "why": "nightly", "phases": ["load"], "timeline": 3, "processes": 8},
    {"name": "b", "why": {"tags": ["x"], "by": [{"who": "me"}]}, "phases": [{"name": 1}],
     "timeline": {"marks": ["start"]}, "processes": {"host": [1]}}]})",
                                "");
  const Record record = read_record(document.root());
  ASSERT_EQ(record.results.size(), 2);
  for (const Result& result : record.results)
    EXPECT_TRUE(result.phases.empty() && result.why.profiles.empty() && result.timelines.empty());
}

}  // namespace

}  // namespace hiwater
