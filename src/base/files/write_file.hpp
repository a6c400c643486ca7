#pragma once

#include <string>
#include <string_view>

#include "base/files/descriptor.hpp"

namespace hiwater {

/// False, with `errno` set, if some of `text` could not be written.
bool write_all(int descriptor, std::string_view text);

/// Standard output, a pipe or a device: writing to it replaces nothing.
bool is_stream(const std::string& path);

/// Through links of either kind. Neither need exist yet.
bool is_same_file(const std::string& a, const std::string& b);

/// Throws the error that `write_file` would, so that it comes before an hour's work and not after.
void require_writable(const std::string& path);

/// How the name of a file that is still being written begins.
constexpr std::string_view draft_prefix = ".hiwater-";

/// Replaces the file in one step: a reader, or a full disk, never leaves half of it.
/// "-" is standard output. Pipes and devices are written to as they are.
/// The draft is written beside the file, or in `draft_folder`, on the same file system.
void write_file(const std::string& path, std::string_view text,
                const std::string& draft_folder = {});

/// The same for a file that is written in parts. Without `finish`, the old one stays.
class FileWriter {
 public:
  explicit FileWriter(std::string path, const std::string& draft_folder = {});
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  ~FileWriter();

  void write(std::string_view text);
  void finish();

 private:
  std::string path_;
  std::string draft_;  // Empty if it is written in place.
  Descriptor file_;
};

/// A file to add lines to. "-" is standard output.
enum class Existing { replace, keep };
Descriptor open_for_appending(const std::string& path, Existing existing);

/// In one write, so that the lines of several writers do not mix.
void append_to_file(const std::string& path, std::string_view text);

/// With any parents that it lacks.
void make_folder(const std::string& path);

}  // namespace hiwater
