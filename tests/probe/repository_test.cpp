#include <gmock/gmock.h>

#include "base/files/write_file.hpp"
#include "base/system/subprocess.hpp"
#include "probe/git/repository.hpp"
#include "support/scratch_folder.hpp"

namespace hiwater {
namespace {

void git_in(const ScratchFolder& folder, std::vector<std::string> words) {
  words.insert(words.begin(), {"git", "-C", folder.path(), "-c", "user.name=test", "-c",
                               "user.email=test@example.invalid"});
  const ProgramOutput output = output_of(words);
  ASSERT_EQ(output.exit_status, 0) << output.err;
}

TEST(Repository, AnswersForAnyFolderAndSaysWhyItCannot) {
  const ScratchFolder folder;
  EXPECT_EQ(Repository(folder.path()).checked_out().why().detail, "this is no git repository");

  git_in(folder, {"init", "--initial-branch=trunk"});
  git_in(folder, {"commit", "--allow-empty", "--message=first"});
  make_folder(folder / "below");
  const Repository repository(folder / "below");
  const Commit head = repository.checked_out().value();
  EXPECT_EQ(head.branch, "trunk");
  EXPECT_FALSE(head.dirty);
  EXPECT_THAT(repository.all_commits().value(), testing::ElementsAre(head.hash));
  EXPECT_THAT(repository.look_up("nope").why().detail,
              testing::AllOf(testing::StartsWith("git rev-list: "), testing::HasSubstr("nope")));

  write_file(folder / ".git/index", "damaged");
  EXPECT_TRUE(repository.checked_out()->dirty);
}

TEST(OutputOf, TakesBothStreamsHoweverLong) {
  const ProgramOutput output =
      output_of({"sh", "-c", "head -c 200000 /dev/zero >&2; echo done; exit 3"});
  EXPECT_EQ(output.exit_status, 3);
  EXPECT_EQ(output.out, "done\n");
  EXPECT_EQ(output.err.size(), 200'000);
  EXPECT_EQ(output_of({"/no/such"}).err, "cannot run /no/such: No such file or directory");
}

}  // namespace

}  // namespace hiwater
