#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "probe/host/pagemap.hpp"

namespace hiwater {

/// The resident mapped pages of one process. `file` and `shared` have only the pages that no
/// earlier process of the scan had.
struct MappedShare {
  Bytes file = 0;
  Bytes shared = 0;
  Bytes in_open_files = 0;  ///< Not in `file` or `shared`: those files are counted whole.
  Bytes aliased = 0;        ///< Pages that the process maps again, so that its RSS repeats them.
};

/// Counts each resident file or shared-memory page once, identified by file and offset, however
/// many processes map the page and however often.
class MappedPages {
 public:
  explicit MappedPages(std::map<FileId, Bytes> counted_whole)
      : counted_whole_(std::move(counted_whole)) {}

  /// Empty if the process's pagemap cannot be read, or its mappings are too large to scan.
  std::optional<MappedShare> add(pid_t pid);

 private:
  /// For each page of a 512-page chunk of a file, the number of the last process to map it, or 0.
  using LastMappers = std::vector<std::uint16_t>;

  bool scan(const Pagemap& pagemap, const Mapping& mapping, MappedShare& share);

  std::map<FileId, Bytes> counted_whole_;
  std::map<std::pair<FileId, std::uint64_t>, LastMappers> chunks_;
  std::uint16_t process_number_ = 0;
};

}  // namespace hiwater
