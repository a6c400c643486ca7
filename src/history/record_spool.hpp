#pragma once

#include <functional>
#include <vector>

#include "base/files/descriptor.hpp"
#include "history/record_text.hpp"

namespace hiwater {

/// Buffers the records of an import until all input has been read, so that the import is atomic and
/// holds no database lock while parsing. Beyond 2 MiB, records spill to a temporary file.
class RecordSpool {
 public:
  void add(RecordText record);
  int size() const { return size_; }

  /// Delivers the records in order. Does not consume them, so a transaction can be retried.
  /// A batch ends once it has `max_records` records, or its results have reached `max_bytes`.
  void read_batches(std::size_t max_records, std::size_t max_bytes,
                    const std::function<void(std::vector<RecordText>)>& on_batch) const;

 private:
  void spill_to_file();

  std::vector<RecordText> buffered_;
  std::size_t buffered_bytes_ = 0;
  int size_ = 0;
  Descriptor file_;
};

}  // namespace hiwater
