#pragma once

#include <functional>
#include <vector>

#include "base/files/descriptor.hpp"
#include "history/record_text.hpp"

namespace hiwater {

/// Records on their way into a history. They wait here until the last has been read, so that an
/// import is all or nothing and holds no lock while it reads. Most of a long one waits in a file.
class RecordSpool {
 public:
  void add(RecordText record);
  int size() const { return size_; }

  /// It may be called again.
  void read_batches(std::size_t most_records, std::size_t most_bytes,
                    const std::function<void(std::vector<RecordText>)>& take) const;

 private:
  void move_to_file();

  std::vector<RecordText> latest_;
  std::size_t latest_bytes_ = 0;
  int size_ = 0;
  Descriptor file_;
};

}  // namespace hiwater
