#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/system/shared_library.hpp"
#include "trace/folder.hpp"

struct link_map;

namespace hiwater {

/// Loads the host profiler into the running process, without LD_PRELOAD, and writes its hooks into
/// each module's global offset table (GOT). The library is never unloaded, because another thread
/// may still be inside a hook.
class Attachment {
 public:
  explicit Attachment(const TraceFolder& folder);

  /// Starts recording, and creates the process's block file.
  void open();
  /// Hooks the modules that are not hooked yet.
  void hook_new_modules();
  void stop();

  /// The calling thread's allocations are not recorded, and the thread never waits for a snapshot.
  void exempt_this_thread() const { exempt_(); }

 private:
  struct Hook {
    void* ours;
    void* next;  ///< The real function, to which our hook forwards.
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
  LibraryFunction<void(bool)> set_recording_{library_, {"hiwater_follow"}};
  LibraryFunction<void(std::int64_t)> set_process_start_{library_, {"hiwater_set_process_start"}};
  LibraryFunction<void()> exempt_{library_, {"hiwater_exempt_thread"}};
  LibraryFunction<void*(const char*)> next_definition_{library_, {"hiwater_next_definition"}};
  std::map<std::string, Hook, std::less<>> hooks_;
  std::uint64_t loads_seen_ = 0;
  std::map<std::string, void*> pinned_;
  std::vector<Patch> patches_;
};

}  // namespace hiwater
