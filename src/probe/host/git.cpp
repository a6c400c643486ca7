#include "probe/host/git.hpp"

#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace hiwater {
namespace {

std::string ask_git(std::vector<std::string> arguments) {
  // Without the flag, `status` takes the index lock from under the user's own git.
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  return std::string(trim(output_of(arguments).value_or("")));
}

}  // namespace

std::optional<Commit> current_commit() {
  const std::string head = ask_git({"rev-list", "--timestamp", "--max-count=1", "HEAD", "--"});
  const auto time_and_hash = words(head);
  if (time_and_hash.size() != 2) return std::nullopt;
  return Commit{.hash = std::string(time_and_hash[1]),
                .unix_time = to_number<double>(time_and_hash[0]),
                .branch = ask_git({"symbolic-ref", "--quiet", "--short", "HEAD"}),
                .remote = without_credentials(ask_git({"config", "--get", "remote.origin.url"})),
                .dirty = !ask_git({"status", "--porcelain", "--untracked-files=no"}).empty()};
}

std::string without_credentials(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return std::string(url);  // A path, or git@host:path.
  std::string_view rest = url.substr(scheme_end + 3);
  // The last @, since people paste passwords with @ and / in them unescaped.
  rest.remove_prefix(rest.rfind('@') + 1);
  return std::string(url.substr(0, scheme_end + 3)).append(rest.substr(0, rest.find('?')));
}

}  // namespace hiwater
