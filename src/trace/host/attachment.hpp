#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/system/shared_library.hpp"
#include "trace/folder.hpp"

struct link_map;

namespace hiwater {

/// The host's library in this very process, with no preload. Its hooks are written into each
/// module's global offset table (GOT). It is never unloaded, as a call may still be on its way.
class Attachment {
 public:
  explicit Attachment(const TraceFolder& folder);

  /// Makes the process's file of blocks.
  void open();
  /// Hooks the modules that are not hooked yet.
  void catch_up();
  void stop();

  /// What this thread allocates is not followed, and it never waits for a look.
  void exempt_this_thread() const { exempt_(); }

 private:
  struct Hook {
    void* ours;
    void* next;
  };
  struct Patch {
    void** slot;
    void* original;
    void* ours;
    bool is_read_only;
  };
  struct Module;

  void patch(const Module& module, const link_map& map);
  static void write(const Patch& patch, void* value);

  SharedLibrary library_;
  LibraryFunction<void(bool)> follow_{library_, {"hiwater_follow"}};
  LibraryFunction<void()> exempt_{library_, {"hiwater_exempt_thread"}};
  LibraryFunction<void*(const char*)> next_definition_{library_, {"hiwater_next_definition"}};
  std::map<std::string, Hook, std::less<>> hooks_;
  std::uint64_t loads_seen_ = 0;
  std::map<std::string, void*> pinned_;
  std::vector<Patch> patches_;
};

}  // namespace hiwater
