#include "formats/asv/lock.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <map>
#include <random>

#include "base/files/read_file.hpp"
#include "base/files/write_file.hpp"
#include "base/system/clock.hpp"
#include "base/system/thread_id.hpp"

namespace hiwater {
namespace {

constexpr std::string_view marker_prefix = ".asvdbLOCK";
constexpr double abandoned_after_seconds = 5;

std::vector<std::string> markers_in(const std::string& folder, const std::string& excluded) {
  std::vector<std::string> names = list_folder(folder);
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(marker_prefix) || name == excluded;
  });
  return names;
}

void remove_marker(const std::string& folder, const std::string& name) {
  ::unlink((folder + "/" + name).c_str());
}

}  // namespace

AsvLock::AsvLock(std::string folder) : folder_(std::move(folder)) {
  std::map<std::string, double> first_seen;
  std::minstd_rand random(thread_id());
  for (;; sleep_seconds(std::uniform_real_distribution(0.005, 0.05)(random))) {
    const std::vector<std::string> others = markers_in(folder_, "");
    for (const std::string& name : others) {
      const double now = monotonic_seconds();
      if (now - first_seen.try_emplace(name, now).first->second <= abandoned_after_seconds)
        continue;
      remove_marker(folder_, name);
      if (path_exists(folder_ + "/" + name))
        throw Error(fmt::format("cannot remove the abandoned lock {}/{}", folder_, name),
                    "remove it by hand");
    }
    if (!others.empty()) continue;
    place_marker();
    if (markers_in(folder_, marker_).empty()) return;
    remove_marker(folder_, marker_);  // Another process raced us. Back off and retry.
  }
}

AsvLock::~AsvLock() { remove_marker(folder_, marker_); }

void AsvLock::place_marker() {
  marker_ = fmt::format("{}-{}-{:.6f}", marker_prefix, thread_id(), unix_seconds());
  ::fchmod(open_for_appending(folder_ + "/" + marker_, Existing::keep).number(), 0666);
  placed_at_seconds_ = monotonic_seconds();
}

void AsvLock::renew() {
  if (monotonic_seconds() - placed_at_seconds_ < 1) return;
  const std::string old = marker_;
  place_marker();
  remove_marker(folder_, old);
}

}  // namespace hiwater
