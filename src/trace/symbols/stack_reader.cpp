#include "trace/symbols/stack_reader.hpp"

#include <cstring>

#include "base/files/read_file.hpp"
#include "base/if_known.hpp"

namespace hiwater {
namespace {

template <class Content>
std::optional<Content> from_bytes(std::string_view bytes) {
  Content content;
  if (bytes.size() != sizeof content) return std::nullopt;
  std::memcpy(&content, bytes.data(), sizeof content);
  return content;
}

}  // namespace

std::string empty_frame_tree() {
  // The header starts with `used` and `claimed`.
  const std::array<trace::Offset, 2> sizes{sizeof(trace::StacksHeader),
                                           2 * sizeof(trace::StacksHeader)};
  std::string bytes(sizes[1], '\0');
  std::memcpy(bytes.data(), sizes.data(), sizeof sizes);
  return bytes;
}

StackReader::StackReader(const std::string& folder, const KeptFiles* kept_files,
                         OwnCodePatterns own_code)
    : bytes_(if_known(read_file(folder + "/" + trace::stacks_file, 2 * trace::max_stacks_bytes))
                 .value_or("")),
      kept_files_(kept_files),
      own_code_(std::move(own_code)) {}

std::string_view StackReader::content_at(trace::Offset entry) const {
  if (entry < sizeof(trace::StacksHeader) || entry + sizeof(trace::Entry) > bytes_.size())
    return {};
  const std::string_view rest = std::string_view(bytes_).substr(entry);
  return rest.substr(sizeof(trace::Entry),
                     from_bytes<trace::Entry>(rest.substr(0, sizeof(trace::Entry))).value().size);
}

Stack StackReader::python_frame_of(const trace::Frame& frame, const trace::CodeFile& file) {
  const std::string_view name = content_at(frame.python_function);
  const std::size_t dot = name.rfind('.');
  const StackFrame named{.function = std::string(name.substr(dot + 1)),
                         .file = std::string(content_at(file.path)),
                         .line = int(frame.address),
                         .scope = std::string(name.substr(0, dot == name.npos ? 0 : dot))};
  sources_.add_python_line(named, file.version, [&] {
    return kept_files_ ? kept_files_->source_text(frame.file) : std::nullopt;
  });
  return {named};
}

Stack StackReader::native_frames_of(const trace::Frame& frame, const trace::CodeFile& file) {
  std::string& path = module_paths_[file.path];
  if (path.empty()) path = absolute_path(std::string(content_at(file.path)));
  const auto open_kept = [&] {
    return kept_files_ ? kept_files_->open_binary(frame.file) : Descriptor();
  };
  Symbolizer::Named named = symbolizer_.name({path, file.version, open_kept}, frame.address);
  const bool is_vdso = file_name(path).starts_with("linux-vdso");  // The kernel's code has no file.
  if (named.is_binary_gone && !is_vdso && first_missing_binary_.empty())
    first_missing_binary_ = path;
  for (const StackFrame& part : named.frames) {
    if (part.line > 0) sources_.add_compiled_line(part, named.built_nanoseconds);
  }
  return std::move(named.frames);
}

const Stack& StackReader::frames_at(trace::Offset entry) {
  Stack& frames = frames_[entry];
  if (!frames.empty()) return frames;
  if (entry == trace::thread_pool_boundary) return frames = {{thread_pool_frame}};
  const auto frame = from_bytes<trace::Frame>(content_at(entry));
  const auto file = frame ? from_bytes<trace::CodeFile>(content_at(frame->file)) : std::nullopt;
  if (!frame || !file) return frames = {{cut_frame}};
  if (frame->python_function != 0) return frames = python_frame_of(*frame, *file);
  return frames = native_frames_of(*frame, *file);
}

std::vector<trace::Offset> StackReader::frame_offsets_of(trace::Offset innermost_call) const {
  std::vector<trace::Offset> frames;
  for (trace::Offset entry = innermost_call;;) {
    const auto call = from_bytes<trace::Call>(content_at(entry));
    // A caller is always written before its callees.
    const bool is_valid = call && call->caller < entry;
    frames.push_back(is_valid ? call->frame : 0);
    if (!is_valid || call->caller == 0) return frames;
    entry = call->caller;
  }
}

Stack StackReader::stack_at(trace::Offset innermost_call) {
  Stack stack;
  for (const trace::Offset entry : frame_offsets_of(innermost_call)) {
    const Stack& frames = frames_at(entry);
    stack.insert(stack.end(), frames.begin(), frames.end());
  }
  return stack;
}

bool StackReader::is_python_at(trace::Offset entry) const {
  const auto frame = from_bytes<trace::Frame>(content_at(entry));
  return frame && frame->python_function != 0;
}

Stack StackReader::python_stack_at(trace::Offset innermost_call) {
  Stack stack;
  for (const trace::Offset entry : frame_offsets_of(innermost_call)) {
    if (is_python_at(entry) || entry == trace::thread_pool_boundary)
      stack.push_back(frames_at(entry).front());
  }
  return stack;
}

bool StackReader::has_unknown_python() const {
  constexpr std::size_t flag = offsetof(trace::StacksHeader, has_unknown_python);
  return bytes_.size() > flag && bytes_[flag] != 0;
}

std::vector<std::string> StackReader::caveats() const {
  std::vector<std::string> all;
  if (!symbolizer_.works())
    all.emplace_back("frames have no names: install libdw (libdw1 on Debian)");
  if (!first_missing_binary_.empty()) {
    all.push_back(first_missing_binary_ +
                  " was rebuilt or deleted after it ran, so its frames have no names");
  }
  if (has_unknown_python()) {
    all.emplace_back(
        "a Python that hiwater does not know has only its native frames; it knows CPython 3.10 to "
        "3.15, and free-threaded 3.14");
  }
  return all;
}

}  // namespace hiwater
