#pragma once

// Tells the format of one file from its head, and has that format read it.
//
// The head starts at 256 KiB, and grows to 16 MiB while no format recognises it, since a job's log
// may print much before its results. Monitors' logs and sequences of JSON objects are then
// streamed, and may have any length. Any other text is read into memory as a whole.

#include <functional>

#include "formats/format.hpp"

namespace hiwater {

constexpr std::size_t max_head_bytes = 16 * mib;

/// Whether the first bytes of a file show that it is not text.
bool is_binary(std::string_view head);

class FileReader {
 public:
  FileReader(std::string source, ReadHints hints, std::function<void(Record)> on_record)
      : source_(std::move(source)), hints_(std::move(hints)), on_record_(std::move(on_record)) {}

  /// Passes the file's records to `on_record`. Returns whether there were any.
  bool read(TextBuffer& input);

  /// Tried before `read` on a large file: parses its JSON one row at a time, to save memory.
  /// Returns false if no format can, and the caller then uses `read`. `open` reopens the file.
  bool read_in_slices(const std::function<TextBuffer()>& open);

  bool has_records() const { return has_records_; }

 private:
  std::vector<const Format*> text_formats_of(std::string_view text) const;
  bool is_log_in(const Format& format, std::string_view head) const;
  bool read_text(std::string_view text);
  void read_json_objects(TextBuffer& input);
  void emit(const Format& format, Record record, const std::string& location);

  std::string source_;
  ReadHints hints_;
  std::function<void(Record)> on_record_;
  bool has_records_ = false;
};

}  // namespace hiwater
