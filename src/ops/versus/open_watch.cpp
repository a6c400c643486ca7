#include "ops/versus/open_watch.hpp"

#include <sys/inotify.h>

namespace hiwater {

OpenWatch::OpenWatch(const std::vector<std::string>& paths)
    : events_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const std::string& path : paths)
    paths_[::inotify_add_watch(events_.number(), path.c_str(), IN_OPEN | IN_ONESHOT)] = path;
}

std::vector<std::string> OpenWatch::take_opened() const {
  std::vector<std::string> opened;
  // An event on a watched file carries no name, so every event has the same size.
  for (inotify_event event{}; ::read(events_.number(), &event, sizeof event) > 0;) {
    if ((event.mask & IN_OPEN) != 0) opened.push_back(paths_.at(event.wd));
  }
  return opened;
}

}  // namespace hiwater
