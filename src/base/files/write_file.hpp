#pragma once

#include <string>
#include <string_view>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// False, with `errno` set, if some of `text` could not be written.
bool write_all(int descriptor, std::string_view text);

/// Whether `path` is standard output, a pipe or a device, so that writing replaces no file.
bool is_stream(const std::string& path);

/// Sees through symbolic and hard links. Neither path needs to exist yet.
bool is_same_file(const std::string& a, const std::string& b);

/// Throws the error that `write_file` would throw, so that a long run can fail before it starts.
void require_writable(const std::string& path);

/// The name prefix of the temporary file that `write_file` renames into place.
constexpr std::string_view temporary_file_prefix = ".hiwater-";

/// Replaces the file atomically, so that no reader sees half of it, even if the disk fills up. "-"
/// is standard output. Pipes and devices are written directly. The temporary file goes beside
/// `path`, or into `temporary_folder`, which must be on the same file system.
void write_file(const std::string& path, std::string_view text,
                const std::string& temporary_folder = {});

/// Like `write_file`, for a file that is written in parts. Without `finish`, the old file stays.
class FileWriter {
 public:
  explicit FileWriter(std::string path, const std::string& temporary_folder = {});
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void write(std::string_view text);
  void finish();

 private:
  std::string path_;
  std::string temporary_path_;  // Empty if the file is written in place.
  Descriptor file_;
};

/// Opens a file with O_APPEND, truncating it for `replace`. "-" is standard output.
enum class Existing { replace, keep };
Descriptor open_for_appending(const std::string& path, Existing existing);

/// Appends with a single write, so that the lines of concurrent writers do not interleave.
void append_to_file(const std::string& path, std::string_view text);

/// Creates missing parents too, as `mkdir -p` does.
void make_folder(const std::string& path);

}  // namespace hiwater
