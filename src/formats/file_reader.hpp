#pragma once

#include <exception>
#include <functional>

#include "formats/format.hpp"

namespace hiwater {

/// Limit on a file that must be read into memory. Logs and JSON streams may have any size.
constexpr Bytes max_input_bytes = 2 * gib;

/// Detects the format of one file from its content, and passes its records to `on_record`.
class FileReader {
 public:
  FileReader(std::string source, ReadHints hints, std::function<void(Record)> on_record)
      : source_(std::move(source)), hints_(std::move(hints)), on_record_(std::move(on_record)) {}

  /// Returns whether any record was found. `expected_size` is a hint in bytes, or 0 if unknown.
  bool read(const json::AppendBlock& append_block, std::size_t expected_size = 0);

  /// Like `read`, but tries only each format's `read_in_slices`. `open` reopens the file.
  bool read_in_slices(const std::function<json::AppendBlock()>& open);

  /// Whether any record has been passed to `on_record`.
  bool has_records() const { return has_records_; }

  /// The first 64 KiB of the file, once `read` has been called.
  const std::string& head() const { return head_; }

 private:
  /// How to read a large file: all in memory, as a stream of JSON objects, or as a stream of lines.
  enum class Layout { unknown, whole, documents, log };

  Layout detect_layout(std::string_view start);
  void read_whole(std::string_view text);
  void read_many_documents(std::string& text, const json::AppendBlock& append_block);
  std::size_t read_documents(std::string_view text, bool is_last);
  bool read_document(const json::Node& root);
  void finish_documents();
  bool emit(const Format& format, MaybeRecord record, const std::string& location);

  std::string source_;
  ReadHints hints_;
  std::function<void(Record)> on_record_;
  std::string head_;
  bool is_recognised_ = false;
  bool has_records_ = false;
  int line_ = 1;
  const Format* log_format_ = nullptr;
  std::unique_ptr<JsonLogReader> log_reader_;
  std::exception_ptr unknown_object_error_;
};

}  // namespace hiwater
