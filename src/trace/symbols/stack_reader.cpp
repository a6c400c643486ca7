#include "trace/symbols/stack_reader.hpp"

#include <cstring>

#include "base/files/read_file.hpp"
#include "base/if_known.hpp"
#include "trace/symbols/pickled_code.hpp"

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

/// The one file of the user's that has the frame's function at the frame's line.
std::optional<trace::Offset> StackReader::find_source_of_pickled(const StackFrame& frame) const {
  if (!kept_files_) return std::nullopt;
  std::optional<trace::Offset> found;
  for (const auto& [file, text] : kept_files_->source_texts()) {
    if (!has_function_at(text, frame.function, frame.line)) continue;
    if (found && kept_files_->source_text(*found) != text) return std::nullopt;
    found = file;
  }
  return found;
}

Stack StackReader::python_frame_of(const trace::Frame& frame, const trace::CodeFile& file) {
  const std::string_view name = content_at(frame.python_function);
  const std::size_t dot = name.rfind('.');
  StackFrame named{.function = std::string(name.substr(dot + 1)),
                   .file = std::string(content_at(file.path)),
                   .line = int(frame.address),
                   .scope = std::string(name.substr(0, dot == name.npos ? 0 : dot))};
  trace::Offset source = frame.file;
  if (named.file == pickled_file) source = find_source_of_pickled(named).value_or(source);
  const auto source_file = from_bytes<trace::CodeFile>(content_at(source)).value_or(file);
  named.file = content_at(source_file.path);
  sources_.add_python_line(named, source_file.version, [&] {
    return kept_files_ ? kept_files_->source_text(source) : std::nullopt;
  });
  return {named};
}

Stack StackReader::generated_frame_of(const trace::Frame& frame, const trace::CodeFile& file) {
  const auto start_nanoseconds = static_cast<std::int64_t>(file.version);
  const PerfMap& map =
      perf_maps_.try_emplace(frame.file, std::string(content_at(file.path)), start_nanoseconds)
          .first->second;
  const std::optional<StackFrame> named = map.frame_at(frame.address - 1);
  if (named && named->line > 0) sources_.add_compiled_line(*named, start_nanoseconds);
  return {named.value_or(StackFrame{cut_frame})};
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
  if (file->kind == trace::CodeFile::Kind::perf_map)
    return frames = generated_frame_of(*frame, *file);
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
  constexpr std::size_t runtime_at = offsetof(trace::StacksHeader, jit_runtime);
  const auto runtime = trace::JitRuntime(bytes_.size() > runtime_at ? bytes_[runtime_at] : 0);
  const bool has_perf_map =
      std::ranges::any_of(perf_maps_, [](auto& map) { return !map.second.is_empty(); });
  if (runtime == trace::JitRuntime::node && !has_perf_map) {
    all.emplace_back(
        "JavaScript frames have no names: run Node with --perf-basic-prof "
        "--interpreted-frames-native-stack");
  } else if (runtime == trace::JitRuntime::jvm && !has_perf_map) {
    all.emplace_back(
        "Java frames have no names: run the JVM with -XX:+UnlockDiagnosticVMOptions "
        "-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer");
  }
  if (has_unknown_python()) {
    all.emplace_back(
        "a Python that hiwater does not know has only its native frames; it knows CPython 3.10 to "
        "3.15, and free-threaded 3.14");
  }
  return all;
}

}  // namespace hiwater
