#pragma once

#include <string>
#include <vector>

namespace hiwater {

/// A bisection's measurements, kept in the user's cache folder so that an interrupted search can
/// resume. If the cache cannot be written, the search runs without it.
class SearchCheckpoint {
 public:
  struct Entry {
    enum class Kind : char { shift = 's', resource_limit = 'd', broken = 'b' };

    std::string commit;
    Kind kind = Kind::shift;
    double shift = 0;  ///< The log ratio to the first commit. Only for `Kind::shift`.
    std::string failure;
  };

  /// `identity` must cover everything that the entries depend on. Deletes week-old checkpoints.
  explicit SearchCheckpoint(const std::string& identity);

  std::vector<Entry> entries() const;
  void add(const Entry& entry) const;
  void discard() const;

 private:
  std::string folder_;
  std::string path_;
};

}  // namespace hiwater
