#include "base/text/diff.hpp"

#include <gtest/gtest.h>

#include <random>

namespace hiwater {
namespace {

constexpr std::string_view patch = R"(diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -0,0 +1,2 @@
+import os
+-- a line that looks like a header
@@ -5 +7 @@
-table = bytes(100 * size)
+table = bytes(200 * size)
@@ -9,2 +10,0 @@
-def helper(rows):
-    return sorted(rows)
@@ -20 +19,0 @@
-print("gone for good")
diff --git a/old name.py "b/n\303\251w.py"
rename from old name.py
rename to "n\303\251w.py"
--- a/old name.py	
+++ "b/n\303\251w.py"
@@ -3,0 +4,2 @@
+    def helper(rows):
+        return sorted(rows)
\ No newline at end of file
)";

TEST(Diff, CarriesALineThatWasShiftedRewrittenMovedOrRenamed) {
  const Diff diff(patch);
  EXPECT_EQ(diff.mapped_place({"a.py", 1}), (SourcePlace{"a.py", 3}));
  EXPECT_EQ(diff.mapped_place({"a.py", 5}), (SourcePlace{"a.py", 7}));
  EXPECT_EQ(diff.mapped_place({"a.py", 10}), (SourcePlace{"néw.py", 5}));
  EXPECT_EQ(diff.mapped_place({"a.py", 11}), (SourcePlace{"a.py", 11}));
  EXPECT_EQ(diff.mapped_place({"a.py", 20}), std::nullopt);
  EXPECT_EQ(diff.mapped_place({"old name.py", 4}), (SourcePlace{"néw.py", 6}));
  EXPECT_EQ(diff.mapped_place({"other.py", 4}), (SourcePlace{"other.py", 4}));
  EXPECT_EQ(diff.changed_files(), (std::set<std::string>{"a.py", "old name.py", "néw.py"}));
}

TEST(Diff, TouchesOnlyWhatItWrote) {
  const Diff diff(patch);
  EXPECT_TRUE(diff.touches({"a.py", 1}));
  EXPECT_TRUE(diff.touches({"a.py", 7}));
  EXPECT_FALSE(diff.touches({"a.py", 3}));
  EXPECT_FALSE(diff.touches({"néw.py", 5}));
}

TEST(Diff, ADamagedPatchLeavesOtherFilesAlone) {
  std::mt19937 dice(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text(patch.substr(0, 1 + dice() % patch.size()));
    for (int damage = 0; damage < 4; ++damage)
      text[dice() % text.size()] = std::string_view("\n\"\\@-+,9 ")[dice() % 9];
    const Diff diff(text);
    diff.mapped_place({"a.py", static_cast<int>(dice() % 25)});
    EXPECT_EQ(diff.mapped_place({"other.py", 4}), (SourcePlace{"other.py", 4}));
  }
}

}  // namespace
}  // namespace hiwater
