#pragma once

#include <string>
#include <unordered_map>

#include "protocol/stack_layout.hpp"
#include "record/profiles/stack.hpp"
#include "trace/symbols/frame_origin.hpp"
#include "trace/symbols/kept_files.hpp"
#include "trace/symbols/perf_map.hpp"
#include "trace/symbols/source_lines.hpp"
#include "trace/symbols/symbolizer.hpp"
#include "trace/symbols/trim_stack.hpp"

namespace hiwater {

/// The initial content of the frame tree, the file in which traced processes store their stacks.
std::string empty_frame_tree();

/// Reads and symbolizes the stacks of a frame tree (protocol/stack_layout.hpp). A program with a
/// stray pointer can corrupt that file, so an invalid stack is truncated.
class StackReader {
 public:
  explicit StackReader(const std::string& folder, const KeptFiles* kept_files = nullptr,
                       OwnCodePatterns own_code = {});

  const OwnCodePatterns& own_code() const { return own_code_; }

  Stack stack_at(trace::Offset innermost_call);

  /// Only the stack's Python frames, which need no symbolizing.
  Stack python_stack_at(trace::Offset innermost_call);

  /// `stack_at` in two steps: list the frames' offsets, innermost first, then symbolize each
  /// offset. One offset gives several frames where calls were inlined.
  std::vector<trace::Offset> frame_offsets_of(trace::Offset innermost_call) const;
  const Stack& frames_at(trace::Offset entry);
  bool is_python_at(trace::Offset entry) const;

  /// The text of the line of a frame that this reader gave. Empty if it is not known.
  std::string source_text_at(const StackFrame& frame) { return sources_.text_at(frame); }

  /// Whether a process ran a Python whose frames could not be read.
  bool has_unknown_python() const;

  /// Warnings about the stacks that have been read so far.
  std::vector<std::string> caveats() const;

 private:
  std::string_view content_at(trace::Offset entry) const;
  std::optional<trace::Offset> find_source_of_pickled(const StackFrame& frame) const;
  Stack python_frame_of(const trace::Frame& frame, const trace::CodeFile& file);
  Stack generated_frame_of(const trace::Frame& frame, const trace::CodeFile& file);
  Stack native_frames_of(const trace::Frame& frame, const trace::CodeFile& file);

  std::string bytes_;
  const KeptFiles* kept_files_;
  OwnCodePatterns own_code_;
  Symbolizer symbolizer_;
  SourceLines sources_;
  std::unordered_map<trace::Offset, Stack> frames_;
  std::unordered_map<trace::Offset, std::string> module_paths_;
  std::map<trace::Offset, PerfMap> perf_maps_;
  std::string first_missing_binary_;
};

}  // namespace hiwater
