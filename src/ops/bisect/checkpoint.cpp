#include "ops/bisect/checkpoint.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/hash/digest.hpp"
#include "base/if_known.hpp"
#include "base/system/clock.hpp"
#include "base/system/environment.hpp"
#include "base/text/escape.hpp"
#include "base/text/text.hpp"
#include "hiwater/error.hpp"

namespace hiwater {
namespace {

constexpr std::string_view checkpoint_prefix = "bisect-";

std::string cache_folder() {
  std::string cache = environment_variable("XDG_CACHE_HOME").value_or("");
  if (!cache.starts_with('/'))
    cache = environment_variable("HOME").value_or("/dev/null") + "/.cache";
  return cache + "/hiwater";
}

}  // namespace

SearchCheckpoint::SearchCheckpoint(const std::string& identity)
    : folder_(cache_folder()),
      path_(fmt::format("{}/{}{}", folder_, checkpoint_prefix, digest_of(identity))) {
  constexpr double week_seconds = 7 * 24 * 3600;
  for (const std::string& name : list_folder(folder_)) {
    const std::string path = fmt::format("{}/{}", folder_, name);
    if (struct stat status{}; name.starts_with(checkpoint_prefix) &&
                              ::stat(path.c_str(), &status) == 0 &&
                              double(status.st_mtime) < unix_seconds() - week_seconds)
      ::unlink(path.c_str());
  }
}

std::vector<SearchCheckpoint::Entry> SearchCheckpoint::entries() const {
  const std::string text = if_known(read_file(path_)).value_or("");
  std::vector<Entry> all;
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, '\t');
    if (fields.size() != 4 || fields[1].size() != 1) continue;
    const auto shift = to_number<double>(fields[2]);
    if (shift && std::abs(*shift) < 1000)
      all.push_back(
          {std::string(fields[0]), Entry::Kind{fields[1][0]}, *shift, std::string(fields[3])});
  }
  return all;
}

void SearchCheckpoint::add(const Entry& entry) const {
  try {
    make_folder(folder_);
    append_to_file(path_,
                   fmt::format("{}\t{}\t{}\t{}\n", entry.commit, static_cast<char>(entry.kind),
                               entry.shift, printable(entry.failure)));
  } catch (const Error&) {
    return;
  }
}

void SearchCheckpoint::discard() const {
  ::unlink(path_.c_str());
  ::rmdir(folder_.c_str());
}

}  // namespace hiwater
