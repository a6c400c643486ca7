#pragma once

#include <functional>
#include <memory>

#include "base/files/descriptor.hpp"
#include "protocol/file_version.hpp"
#include "record/profiles/stack.hpp"

namespace hiwater {

/// Resolves return addresses to functions and lines, from symbol tables and DWARF, through libdw.
class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  /// False without libdw, when frames keep only their module and address.
  bool works() const { return modules_ != nullptr; }

  /// An executable or a library, as it was when it ran.
  struct Binary {
    std::string path;
    trace::FileVersion version;
    std::function<Descriptor()> open_kept;  ///< Tried if the file at `path` is another version.
  };

  struct Named {
    Stack frames;                        ///< Several where calls were inlined, innermost first.
    std::int64_t built_nanoseconds = 0;  ///< The binary's modification time.
    bool is_binary_gone = false;         ///< No file has that version, so the frame has no name.
  };
  Named name(const Binary& binary, std::uint64_t address);

 private:
  class Modules;
  std::unique_ptr<Modules> modules_;
};

}  // namespace hiwater
