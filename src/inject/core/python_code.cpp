// A `Memory` is `Readable` or `OtherThreadMemory`. Fields are read only from the views that it
// gives.

#include "inject/core/python_code.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "inject/core/code_files.hpp"
#include "inject/core/frame_tree.hpp"
#include "inject/core/memo.hpp"
#include "inject/core/python_frames.hpp"
#include "inject/core/python_line_table.hpp"
#include "inject/core/utf8.hpp"

namespace hiwater::inject {
namespace {

struct PythonString {
  std::string_view bytes;
  std::size_t width;  ///< The bytes of each character.
};

template <class Memory>
std::optional<PythonString> string_at(const char* address, Memory& memory) {
  constexpr std::size_t max_length = 4096;
  const PythonLayout& layout = python_layout();
  const char* object = memory.view(address, layout.string_other_text + 8);
  if (!object) return std::nullopt;
  const std::uint32_t state =
      field_at<std::uint32_t>(object, layout.string_state) >> unsigned(layout.string_kind_bit);
  const bool is_compact = (state & 8U) != 0;
  const bool is_ascii = (state & 16U) != 0;
  const std::size_t width = state & 7U;
  const auto length = field_at<std::size_t>(object, layout.object_size);
  if (length >= max_length || width == 0 || width > 4) return std::nullopt;
  const char* text = memory.view(
      is_compact ? address + (is_ascii ? layout.string_ascii_text : layout.string_other_text)
                 : field_at(object, layout.string_other_text),
      length * width);
  return text ? std::optional(PythonString{{text, length * width}, width}) : std::nullopt;
}

void copy_as_utf8(const PythonString& string, PathBuffer& text) {
  char* end = text.data();
  for (std::size_t at = 0; at < string.bytes.size() && end + 4 < text.end(); at += string.width) {
    std::uint32_t point = 0;
    std::memcpy(&point, &string.bytes[at], string.width);
    end = put_utf8(end, point);
  }
  *end = '\0';
}

[[gnu::noinline]] trace::Offset intern_string(const PythonString& string) {
  PathBuffer text;
  copy_as_utf8(string, text);
  return intern(text.data());
}

/// The file is examined once for each code object, since a reload may have read a newer version.
[[gnu::noinline]] trace::Offset intern_source_file(const PythonString& name,
                                                   std::uint64_t code_key) {
  static Memo<std::uint64_t, 2048> files;
  return static_cast<trace::Offset>(files.get_or_compute(code_key, [&]() -> std::uint64_t {
    PathBuffer path;
    copy_as_utf8(name, path);
    return intern_python_file(path);
  }));
}

/// Null unless it is a code object. One that is being freed has lost its names.
template <class Memory>
const char* code_at(const char* address, Memory& memory) {
  const PythonLayout& layout = python_layout();
  const char* code = memory.view(
      address, std::max(layout.code_line_table, layout.code_bytecode_copies) + sizeof address);
  if (!code || field_at(code, layout.object_type) != python_code_type()) return nullptr;
  // A free-threaded build has no single reference count.
  return layout.is_free_threaded() || field_at<std::int64_t>(code, 0) != 0 ? code : nullptr;
}

/// The address of the bytecode that the frame runs, or null if that cannot be read.
template <class Memory>
const char* bytecode_of(const CodePosition& position, const char* code, Memory& memory) {
  const PythonLayout& layout = python_layout();
  if (!layout.is_free_threaded()) return position.code + layout.code_bytecode;
  // The copies are an array of pointers, after their number.
  const char* copies = field_at(code, layout.code_bytecode_copies);
  const char* count = memory.view(copies, sizeof copies);
  const int index = position.bytecode_copy;
  if (!count || index < 0 || index >= field_at<std::int64_t>(count, 0)) return nullptr;
  const char* copy = memory.view(copies + sizeof copies * (1 + std::size_t(index)), sizeof copies);
  return copy ? field_at(copy, 0) : nullptr;
}

/// In bytes from the start of the bytecode. It is -2 before the first instruction, and may be
/// anything in a frame that is being set up.
template <class Memory>
std::optional<int> instruction_offset_of(const CodePosition& position, const char* code,
                                         Memory& memory) {
  const PythonLayout& layout = python_layout();
  std::intptr_t offset = 2 * position.instruction;
  if (layout.minor_version > 10) {
    const char* bytecode = bytecode_of(position, code, memory);
    offset = bytecode ? position.instruction - reinterpret_cast<std::intptr_t>(bytecode) : -2;
    if (offset >= 2 * field_at<std::int64_t>(code, layout.object_size)) return std::nullopt;
  }
  return offset >= -2 ? std::optional(int(offset)) : std::nullopt;
}

template <class Memory>
trace::Offset intern_frame(const CodePosition& position, Memory& memory) {
  static Memo<std::uint64_t, 4096> frames;
  const PythonLayout& layout = python_layout();
  const char* code = code_at(position.code, memory);
  if (!code) return 0;
  const auto instruction_offset = instruction_offset_of(position, code, memory);
  const auto file = string_at(field_at(code, layout.code_file), memory);
  const auto name = string_at(field_at(code, layout.code_name), memory);
  const char* table_address = field_at(code, layout.code_line_table);
  const char* table = memory.view(table_address, layout.bytes_data);
  if (!instruction_offset || !file || !name || !table) return 0;
  const int first_line = field_at<int>(code, layout.code_first_line);
  const auto table_bytes = field_at<std::uint64_t>(table, layout.object_size);

  // A freed code object's address can be reused, so its content is part of the cache key too.
  std::uint64_t code_key =
      hash_of(file->bytes, hash_of(name->bytes, std::uintptr_t(position.code)));
  code_key = hash_combine(hash_combine(code_key, first_line), table_bytes);
  const std::uint64_t key = hash_combine(code_key, *instruction_offset);
  return static_cast<trace::Offset>(frames.get_or_compute(key, [&]() -> std::uint64_t {
    const char* entries = memory.view(table_address + layout.bytes_data, table_bytes);
    if (!entries) return 0;
    const auto line_offset_in =
        layout.minor_version == 10 ? line_offset_in_pairs : line_offset_in_locations;
    const int line_offset = line_offset_in(
        {reinterpret_cast<const std::uint8_t*>(entries), table_bytes}, *instruction_offset);
    const int line = first_line + std::max(line_offset, 0);
    if (line <= 0) return 0;
    return intern(trace::Frame{std::uint64_t(line), intern_source_file(*file, code_key),
                               intern_string(*name)});
  }));
}

}  // namespace

std::size_t python_frame_bytes() {
  const PythonLayout& layout = python_layout();
  return std::max(layout.frame_instruction + 8, layout.frame_owner + 1);
}

bool is_shim(const char* frame) {
  constexpr char first_shim_owner = 3;
  const PythonLayout& layout = python_layout();
  return layout.minor_version >= 12 &&
         field_at<char>(frame, layout.frame_owner) >= first_shim_owner;
}

CodePosition position_in(const char* frame) {
  const PythonLayout& layout = python_layout();
  // From 3.14 the low bits of a reference are tags.
  return {
      reinterpret_cast<const char*>(field_at<std::uintptr_t>(frame, layout.frame_code) >> 2U << 2U),
      layout.minor_version == 10 ? field_at<int>(frame, layout.frame_instruction)
                                 : field_at<std::intptr_t>(frame, layout.frame_instruction),
      layout.is_free_threaded() ? field_at<int>(frame, layout.frame_bytecode_copy) : 0};
}

trace::Offset intern_python_frame(const CodePosition& position, Readable& memory) {
  return intern_frame(position, memory);
}

trace::Offset intern_python_frame(const CodePosition& position, OtherThreadMemory& memory) {
  memory.drop_views();
  return intern_frame(position, memory);
}

std::string_view function_name_of(const char* code, Readable& memory) {
  if (!code_at(code, memory)) return {};
  const auto name = string_at(field_at(code, python_layout().code_name), memory);
  return name ? name->bytes : std::string_view();
}

CodePlace place_of_code(const char* code, OtherThreadMemory& memory) {
  memory.drop_views();
  code = code_at(code, memory);
  const auto file =
      code ? string_at(field_at(code, python_layout().code_file), memory) : std::nullopt;
  if (!file) return CodePlace::unreadable;
  const auto contains = [&](std::string_view text) {
    return file->bytes.find(text) != std::string_view::npos;
  };
  if (contains("-packages/")) return CodePlace::installed_package;
  const bool is_standard =
      contains("/lib/python3") || contains("/lib64/python3") || contains("<frozen ");
  return is_standard ? CodePlace::standard_library : CodePlace::elsewhere;
}

bool is_module_body(const char* code, OtherThreadMemory& memory) {
  memory.drop_views();
  code = code_at(code, memory);
  const auto name =
      code ? string_at(field_at(code, python_layout().code_name), memory) : std::nullopt;
  return name && name->bytes == "<module>";
}

}  // namespace hiwater::inject
