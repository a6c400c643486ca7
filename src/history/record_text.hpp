#pragma once

#include <cstdint>
#include <string>

#include "record/record.hpp"

namespace hiwater {

/// A serialised record: one row of the history. store.hpp explains id, origin and position.
struct RecordText {
  std::string id;  ///< Digest of the heading and the results.
  /// Digest before any field was filled in from git or this machine. Detects a repeated import.
  std::string origin;
  std::string heading;  ///< JSON of the record without its results.
  std::string results;  ///< JSON array of the results.
  std::size_t result_count = 0;
  std::int64_t position = 0;  ///< Sequence number, in insertion order.
};

/// Serialises the record as it is, without its unknown fields. The origin equals the id.
RecordText serialise_record(const Record& record);
/// Merges the JSON fields that this release does not know into `text`, and updates the digests.
void add_unknown_fields(RecordText& text, const Record& record);

/// Joins heading and results into one line of JSON, with unknown fields kept and secrets masked.
/// Throws an error that names `location` if the stored text is not valid JSON.
std::string to_json_line(const RecordText& text, const std::string& location);

}  // namespace hiwater
